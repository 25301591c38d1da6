import { useState } from "preact/hooks";
import { useAttempt } from "../../conversation/actions";
import type { Handoff } from "../../conversation/handoff";
import { Problem } from "../../conversation/parts";
import { LIVE_MS, post, useResource, withQuery } from "../api";
import type { Summary } from "../conversation";
import { Pill, When } from "../parts";
import { link } from "../route";

type OpenHandoff = {
  conversation: Summary;
  site: string;
  since: string;
  gist: string;
  taken_by: string | null;
  is_answered: boolean;
};

export type OpenHandoffs = { handoffs: OpenHandoff[]; next: string | null };

/** One page of the visitors who have asked for a person, and on request the next. */
export function HandoffList({ handoffs, next }: OpenHandoffs) {
  const [showsMore, setShowsMore] = useState(false);
  return (
    <>
      {handoffs.map((item) => (
        <Item key={item.conversation.id} {...item} />
      ))}
      {next && showsMore && <Older cursor={next} />}
      {next && !showsMore && (
        <button type="button" class="button" onClick={() => setShowsMore(true)}>
          Show earlier visitors
        </button>
      )}
    </>
  );
}

function Older({ cursor }: { cursor: string }) {
  const { data, failure } = useResource<OpenHandoffs>(withQuery("handoffs", { cursor }), LIVE_MS);
  return data ? <HandoffList {...data} /> : <Problem failure={failure} />;
}

function Item({ conversation, site, since, gist, taken_by, is_answered }: OpenHandoff) {
  const { id, title, owner_name } = conversation;
  return (
    <article class="waiting" aria-label={title}>
      <div>
        <a href={link("conversation", { id })} dir="auto">
          {title}
        </a>
        <small>
          <bdi>{owner_name}</bdi> · {site} · <When time={since} />
        </small>
      </div>
      <div>
        <p>
          <Pill of={is_answered ? "completed" : "waiting"}>
            {is_answered ? "Answered" : "Waits for a person"}
          </Pill>{" "}
          {taken_by && <small>Taken by {taken_by}</small>}
        </p>
        {gist && <p dir="auto">{gist}</p>}
      </div>
    </article>
  );
}

/** It stands above the box, whose words now go to the visitor. */
export function HandoffControls({ id, handoff }: { id: string; handoff: Handoff }) {
  const { busy, failure, run } = useAttempt();
  const button = (label: string, path: string, body?: object) => (
    <button
      type="button"
      class="button"
      disabled={busy}
      onClick={() => run(() => post(`conversations/${id}/handoffs/${handoff.seq}/${path}`, body))}
    >
      {label}
    </button>
  );
  return (
    <>
      <Problem failure={failure} />
      <div class="handoff">
        <strong>The visitor reads what you send here, under your name.</strong>
        {!handoff.takenBy && button("Take", "take")}
        {button("Hand back", "end", { how: "handed_back" })}
        {button("Close", "end", { how: "closed" })}
      </div>
    </>
  );
}
