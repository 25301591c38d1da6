import { useMemo, useRef, useState } from "preact/hooks";
import { ActionsContext, useAttempt } from "../../conversation/actions";
import { EntryView } from "../../conversation/EntryView";
import type { Barred, Event } from "../../conversation/events";
import { newKey } from "../../conversation/key";
import { Problem } from "../../conversation/parts";
import { LIVE_MS, post, useResource, withQuery } from "../api";
import { actionsIn, type Summary } from "../conversation";
import { platformOf } from "../format";
import { Empty, Page, Pager, When } from "../parts";
import { link, type Route } from "../route";
import { Evidence } from "./Evidence";
import { HandoffList, type OpenHandoffs } from "./Handoffs";

type Waiting = {
  conversation: Summary;
  task: string;
  barred: Barred | null;
  request: Event<"approval_requested" | "input_requested">;
};

const keyOf = ({ conversation, request }: Waiting) => `${conversation.id}/${request.seq}`;

export function Inbox({ query: { cursor } }: Pick<Route, "query">) {
  const { data, failure, reload } = useResource<{ waiting: Waiting[]; next: string | null }>(
    withQuery("inbox", { cursor }),
    LIVE_MS,
  );
  const visitors = useResource<OpenHandoffs>("handoffs", LIVE_MS);
  // A card that arrives goes last, so that it never slides under a pointer on its way to Approve.
  const order = useRef(new Map<string, number>()).current;
  for (const key of data?.waiting.map(keyOf) ?? []) order.set(key, order.get(key) ?? order.size);
  const rank = (item: Waiting) => order.get(keyOf(item)) ?? 0;
  const isEmpty = data?.waiting.length === 0;
  return (
    <Page
      title="Inbox"
      about="What waits for a person. Deciding here updates the card where it was posted."
      failure={failure ?? visitors.failure}
    >
      {isEmpty && !cursor && !data.next && visitors.data?.handoffs.length === 0 && (
        <Empty title="Nothing is waiting">
          Approvals, sign-offs, questions and visitors who ask for a person appear here.
        </Empty>
      )}
      {data?.waiting
        .toSorted((a, b) => rank(a) - rank(b))
        .map((item) => (
          <Item key={keyOf(item)} {...item} onDone={reload} />
        ))}
      <Pager {...{ cursor, isEmpty }} next={data?.next} />
      {/* They go last too, as they come and go by themselves. */}
      {!cursor && visitors.data && <HandoffList {...visitors.data} />}
    </Page>
  );
}

function Item({ conversation, task, request, barred, onDone }: Waiting & { onDone: () => void }) {
  const { id, owner, owner_name, team } = conversation;
  const actions = useMemo(() => actionsIn(id, onDone), [id, onDone]);
  const kind = request.type === "input_requested" ? request.kind : undefined;
  const card = <EntryView entry={{ event: request, barred }} />;
  return (
    <article class="waiting" aria-label={task}>
      <div>
        <a href={link("conversation", { id })} dir="auto">
          {task || conversation.title}
        </a>
        <small>
          <bdi>{owner_name}</bdi> · {platformOf(owner)} · {team} · <When time={request.at} />
        </small>
      </div>
      <div>
        <ActionsContext.Provider value={actions}>
          {kind === "sign_off" || kind === "feedback" ? (
            <Evidence {...{ id, request }}>{card}</Evidence>
          ) : (
            card
          )}
        </ActionsContext.Provider>
        {kind === "question" && !barred?.answering && <Reply id={id} onDone={onDone} />}
      </div>
    </article>
  );
}

function Reply({ id, onDone }: { id: string; onDone: () => void }) {
  const { busy, failure, run } = useAttempt();
  const [key, setKey] = useState(newKey);
  const send = (event: SubmitEvent) => {
    event.preventDefault();
    const text = new FormData(event.currentTarget as HTMLFormElement).get("text");
    void run(() => post(`conversations/${id}/messages`, { text, key }).then(onDone));
  };
  return (
    <form class="filters" onSubmit={send} onInput={() => setKey(newKey())}>
      <input name="text" aria-label="Your answer" placeholder="Your answer" required />
      <button type="submit" class="button primary" disabled={busy}>
        Answer
      </button>
      <Problem failure={failure} />
    </form>
  );
}
