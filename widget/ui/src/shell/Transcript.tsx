import { useMemo } from "preact/hooks";
import { EntryView } from "../cards/EntryView";
import { AgentMessage } from "../cards/messages";
import { type Entry, isWorking, type Timeline } from "../conversation/timeline";
import type { Place } from "../server/events";
import { Icon } from "./Icon";
import { useStickyScroll } from "./useStickyScroll";

const QUEUED: Record<Place, string> = {
  run: "Queued until another task finishes",
  sandbox: "Queued until a sandbox is free",
};

export function Transcript({ timeline }: { timeline: Timeline }) {
  const { entries, draft, activity, queuedFor } = timeline;
  const ownMessage = entries.findLast(
    ({ event }) => event.type === "message" && event.actor === "you",
  );
  const { viewport, content, following, toEnd } = useStickyScroll(ownMessage?.event.seq);
  return (
    <div class="transcript">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, also by keyboard. */}
      <div class="scroller" ref={viewport} role="log" aria-label="Conversation" tabIndex={0}>
        <div class="entries" ref={content}>
          {entries.map((entry) => (
            <Unchanging key={entry.event.seq} entry={entry} />
          ))}
          {draft?.text && <AgentMessage author={draft.author} text={draft.text} draft />}
          {isWorking(timeline) && (
            <p class="working">
              <span class="dots" aria-hidden="true">
                <i />
                <i />
                <i />
              </span>
              {queuedFor ? QUEUED[queuedFor] : (activity ?? "Working")}
            </p>
          )}
        </div>
      </div>
      {!following && (
        <button type="button" class="to-end" aria-label="Jump to the latest" onClick={toEnd}>
          <Icon name="chevron" />
        </button>
      )}
    </div>
  );
}

/** Spares the earlier entries a render for every token of a reply. */
function Unchanging({ entry }: { entry: Entry }) {
  return useMemo(() => <EntryView entry={entry} />, [entry]);
}
