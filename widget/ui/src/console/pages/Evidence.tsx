import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { Files } from "../../cards/Files";
import { Button } from "../../cards/parts";
import { EntryView } from "../../conversation/EntryView";
import type { Event, File } from "../../conversation/events";
import { Fold, Problem } from "../../conversation/parts";
import { EMPTY, type Entry, fold } from "../../conversation/timeline";
import { useRun } from "../conversation";
import { Pill } from "../parts";

type Props = { id: string; request: Event; children: ComponentChildren };

/** The work that a sign-off is about. Its card, the children, comes only once that is shown. */
export function Evidence({ id, request, children }: Props) {
  const { events, failure, retry } = useRun(id, request);
  const work = useMemo(() => events && workIn(events), [events]);
  if (failure) {
    return (
      <>
        <Problem failure={failure} />
        <Button onClick={retry}>Load the work again</Button>
      </>
    );
  }
  if (!work) return <p class="muted">Loading the work…</p>;
  const { earlier, latest, files, checks, verdicts } = work;
  return (
    <>
      {earlier.length > 0 && (
        <Fold summary="Earlier in this run">
          <Entries entries={earlier} />
        </Fold>
      )}
      <Entries entries={latest} />
      <Files files={files} previews="none" />
      <p class="about">
        {checks.size === 0 && <Pill of="stopped">No checks ran</Pill>}
        {[...checks].map(([name, passed]) => (
          <Pill key={name} of={passed ? "verified" : "failed"}>
            {name} {passed ? "passed" : "failed"}
          </Pill>
        ))}
        {[...verdicts].map(([critic, approves]) => (
          <Pill key={critic} of={approves ? "verified" : "failed"}>
            {critic} {approves ? "approved" : "did not approve"}
          </Pill>
        ))}
      </p>
      {children}
    </>
  );
}

const Entries = ({ entries }: { entries: Entry[] }) => (
  <div class="entries">
    {entries.map((entry) => (
      <EntryView key={entry.event.seq} entry={entry} />
    ))}
  </div>
);

/** `latest` begins with the last code that ran, or with the last answer if that is earlier. */
function workIn(events: Event[]) {
  const checks = new Map<string, boolean>();
  const verdicts = new Map<string, boolean>();
  const files = new Map<string, File>();
  for (const event of events) {
    if (event.type === "check_finished") checks.set(event.name, event.passed);
    if (event.type === "turn_finished" && event.agent && typeof event.approves === "boolean") {
      verdicts.set(event.agent, event.approves);
    }
    if (["message", "files_inspected"].includes(event.type)) continue;
    if ("files" in event) for (const file of event.files) files.set(file.path, file);
    if ("deleted" in event) for (const path of event.deleted) files.delete(path);
  }
  const { entries } = events.reduce(fold, EMPTY);
  const code = entries.findLastIndex(
    ({ event, settled }) =>
      event.type === "approval_requested" &&
      settled?.decision === "approve" &&
      event.proposal?.command.length,
  );
  const answer = entries.findLastIndex(
    ({ event }) =>
      event.type === "message" && event.role === "agent" && !verdicts.has(event.author),
  );
  const start = Math.max(0, code < 0 ? answer : Math.min(code, answer));
  const latest = entries.slice(start);
  for (const { event, result = event } of latest) {
    const isOffered = result.type === "execution_finished" && !(result.step && result.exit_code);
    if (isOffered || result.type === "files_written") {
      for (const { path, sha256 } of result.files) {
        if (files.get(path)?.sha256 === sha256) files.delete(path);
      }
    }
  }
  return { earlier: entries.slice(0, start), latest, files: [...files.values()], checks, verdicts };
}
