import { useMemo, useRef } from "preact/hooks";
import { ActionsContext, useAttempt } from "../../conversation/actions";
import { EntryView } from "../../conversation/EntryView";
import type { Event } from "../../conversation/events";
import { Fold, Problem } from "../../conversation/parts";
import { Markdown } from "../../text/Markdown";
import { LIVE_MS, may, post, useResource, withQuery } from "../api";
import { actionsIn, type Summary } from "../conversation";
import { platformOf } from "../format";
import { Empty, Page, Pager, When } from "../parts";
import { link, type Route } from "../route";

type Waiting = {
  conversation: Summary;
  task: string;
  answer: string;
  may_decide: boolean;
  request: Event<"approval_requested" | "input_requested">;
};

const keyOf = ({ conversation, request }: Waiting) => `${conversation.id}/${request.seq}`;

export function Inbox({ query: { cursor } }: Pick<Route, "query">) {
  const { data, failure, reload } = useResource<{ waiting: Waiting[]; next: string | null }>(
    withQuery("inbox", { cursor }),
    LIVE_MS,
  );
  // A card that arrives goes last, so that it never slides under a pointer on its way to Approve.
  const order = useRef(new Map<string, number>()).current;
  for (const key of data?.waiting.map(keyOf) ?? []) order.set(key, order.get(key) ?? order.size);
  const rank = (item: Waiting) => order.get(keyOf(item)) ?? 0;
  return (
    <Page
      title="Inbox"
      about="What waits for a person. Deciding here updates the card where it was posted."
      failure={failure}
    >
      {data?.waiting.length === 0 && (
        <Empty title="Nothing is waiting">Approvals, sign-offs and questions appear here.</Empty>
      )}
      {data?.waiting
        .toSorted((a, b) => rank(a) - rank(b))
        .map((item) => (
          <Item key={keyOf(item)} {...item} onDone={reload} />
        ))}
      <Pager cursor={cursor} next={data?.next} />
    </Page>
  );
}

function Item({
  conversation,
  task,
  answer,
  request,
  may_decide,
  onDone,
}: Waiting & { onDone: () => void }) {
  const { id, owner, owner_name, team } = conversation;
  const actions = useMemo(() => actionsIn(id, onDone), [id, onDone]);
  const kind = request.type === "input_requested" ? request.kind : undefined;
  const isADecision = !kind || kind === "sign_off" || kind === "interrupted";
  const forStaff = isADecision ? !may_decide : !may("ask");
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
        {kind === "sign_off" && answer && (
          <Fold summary="The result" open>
            <Markdown text={answer} />
          </Fold>
        )}
        <ActionsContext.Provider value={actions}>
          <EntryView entry={{ event: request, forStaff }} />
        </ActionsContext.Provider>
        {kind === "question" && !forStaff && <Reply id={id} onDone={onDone} />}
      </div>
    </article>
  );
}

function Reply({ id, onDone }: { id: string; onDone: () => void }) {
  const { busy, failure, run } = useAttempt();
  const send = (event: SubmitEvent) => {
    event.preventDefault();
    const text = new FormData(event.currentTarget as HTMLFormElement).get("text");
    void run(() => post(`conversations/${id}/messages`, { text }).then(onDone));
  };
  return (
    <form class="filters" onSubmit={send}>
      <input name="text" aria-label="Your answer" placeholder="Your answer" required />
      <button type="submit" class="button primary" disabled={busy}>
        Answer
      </button>
      <Problem failure={failure} />
    </form>
  );
}
