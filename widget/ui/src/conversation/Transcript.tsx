import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { reveal } from "../text/invisible";
import { useWords, type Words } from "../words/words";
import { intoSections, type Section } from "./discussions";
import { EntryView } from "./EntryView";
import { AgentMessage, CutShort } from "./messages";
import { Fold, IconButton, Output } from "./parts";
import { withStepsFolded } from "./steps";
import { Thumbs } from "./Thumbs";
import { type Entry, isOwnMessage, isWorking, seatOf, type Timeline, waitingOn } from "./timeline";
import { useStickyScroll } from "./useStickyScroll";

export function Transcript({ timeline }: { timeline: Timeline }) {
  const t = useWords();
  const { entries, draft, running } = timeline;
  const ownMessage = entries.findLast(({ event }) => isOwnMessage(event));
  const { viewport, content, following, toEnd } = useStickyScroll(ownMessage?.event.seq);
  // A discussion that the reader may be following never folds by itself. Earlier ones start folded.
  const [firstLiveRun] = useState(timeline.run + (running ? 0 : 1));
  // The same elements as last time cost nothing, so a token renders only the draft.
  const settled = useMemo(
    () =>
      withStepsFolded(intoSections(entries)).map((section) => (
        <SectionView key={section.entries[0]?.event.seq} {...section} firstLiveRun={firstLiveRun} />
      )),
    [entries, firstLiveRun],
  );
  // A card that folds away would take the focus with it.
  const hadFocus = viewport.current?.matches(":focus-within");
  useLayoutEffect(() => {
    const log = viewport.current;
    if (!hadFocus || !log || log.matches(":focus-within")) return;
    const lines = log.querySelectorAll<HTMLElement>(".steps > details > summary");
    lines[lines.length - 1]?.focus({ preventScroll: true });
  }, [settled]);
  const isUnheard = !!ownMessage && ownMessage.event.seq > (waitingOn(timeline)?.event.seq ?? NaN);
  // A screen reader should hear what is new, and not a whole history that has just loaded.
  const [announces, setAnnounces] = useState(false);
  useEffect(() => setAnnounces(true), []);
  return (
    <div class="transcript">
      <div
        class="scroller"
        ref={viewport}
        role="log"
        aria-label={t("Conversation")}
        aria-live={announces ? "polite" : "off"}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, also by keyboard.
        tabIndex={0}
      >
        <div class="column" ref={content}>
          <div class="entries">
            {settled}
            {isUnheard && (
              <p class="marker">{t("The team reads this once the card above is decided")}</p>
            )}
          </div>
          {isWorking(timeline) && (
            <div class="entries now" aria-live="off">
              {draft?.text && draft.author && (
                <AgentMessage {...draft} isUnfinished seat={seatOf(timeline, draft.author)} />
              )}
              <p class="working">
                <span class="dots" aria-hidden="true">
                  <i />
                  <i />
                  <i />
                </span>
                {activity(t, timeline)}
              </p>
              {draft?.text && !draft.author && <Output kind="live">{draft.text}</Output>}
            </div>
          )}
        </div>
      </div>
      {!following && (
        <IconButton kind="to-end" label={t("Jump to the latest")} icon="chevron" onClick={toEnd} />
      )}
    </div>
  );
}

function SectionView({
  entries,
  speakers,
  steps,
  firstLiveRun,
}: Section & { firstLiveRun: number }) {
  const t = useWords();
  const open = useRef((entries[0]?.event.run ?? 0) >= firstLiveRun).current;
  const views = entries.map((entry) => <Unchanging key={entry.event.seq} entry={entry} />);
  if (steps && (steps.length > 1 || steps[0]?.result)) {
    return <Steps steps={steps}>{views}</Steps>;
  }
  if (!speakers) return <>{views}</>;
  const summary = (
    <>
      <strong>{t("Discussion")}</strong>
      <span>{speakers.join(", ")}</span>
    </>
  );
  return (
    <div class="discussion">
      <Fold summary={summary} open={open}>
        <div class="entries">{views}</div>
      </Fold>
    </div>
  );
}

/** One line, with how many steps there were and what the last program was for. */
function Steps({ steps, children }: { steps: Entry[]; children: ComponentChildren }) {
  const t = useWords();
  const titles = steps.map(({ event }) => event.type === "approval_requested" && event.title);
  const summary = (
    <>
      <strong>{steps.length > 1 ? t("{0} steps", steps.length) : t("1 step")}</strong>
      <span dir="auto">{reveal(titles.findLast(Boolean) || "")}</span>
    </>
  );
  return (
    <div class="steps">
      <Fold summary={summary}>
        <div class="entries">{children}</div>
      </Fold>
    </div>
  );
}

function Unchanging({ entry }: { entry: Entry }) {
  return useMemo(() => {
    const { event, rated } = entry;
    const isRatable =
      event.type === "run_finished" && (event.answer || event.outcome !== "stopped");
    return (
      <>
        {event.type === "run_finished" && event.unfinished && (
          <CutShort {...event.unfinished} seat={entry.seat} />
        )}
        <EntryView entry={entry} />
        {isRatable && <Thumbs run={event.run} rated={rated} />}
      </>
    );
  }, [entry]);
}

function activity(t: Words, { step, queuedFor }: Timeline): string {
  if (queuedFor === "run") return t("Queued until another task finishes");
  if (queuedFor) return t("Queued until a sandbox is free");
  switch (step?.type) {
    case "turn_started":
      return /speak|explain/.test(step.purpose)
        ? t("{0} is writing", step.agent)
        : t("{0} is thinking", step.agent);
    case "execution_started":
      return t("Running in the sandbox");
    case "check_started":
      return t("Checking: {0}", step.name);
    case "tool_started":
      return t("Calling {0}", step.name);
    default:
      return t("Working");
  }
}
