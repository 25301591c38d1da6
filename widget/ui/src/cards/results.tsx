/** What came of running code, a check or a tool. All of it is shown as plain text. */
import type { Event, Limit } from "../server/events";
import { duration } from "../text/quantities";
import { Files } from "./Files";
import { Card, Output, type Status } from "./parts";

const LIMITS: Record<Limit, string> = {
  time: "Stopped at the time limit",
  memory: "Stopped at the memory limit",
  processes: "Stopped at the process limit",
  disk: "Stopped at the disk limit",
  output: "Stopped for printing too much",
};

function passOrFail(passed: boolean, title: string): Status {
  return passed ? { tone: "good", icon: "check", title } : { tone: "bad", icon: "cross", title };
}

function statusOf({ needs, limit, exit_code }: Event<"execution_finished">): Status {
  if (needs) return { tone: "warn", icon: "info", title: `Not run: needs ${needs}` };
  if (limit) return passOrFail(false, LIMITS[limit]);
  return passOrFail(exit_code === 0, exit_code === 0 ? "Ran successfully" : "The code failed");
}

export function Execution({ event }: { event: Event<"execution_finished"> }) {
  const { stdout, stderr, files, deleted, needs } = event;
  const aside = needs ? undefined : `exit ${event.exit_code} · ${duration(event.seconds)}`;
  return (
    <Card label="Result" aside={aside} {...statusOf(event)}>
      {stdout && <Output>{stdout}</Output>}
      {stderr && <Output error={event.exit_code !== 0 && !needs}>{stderr}</Output>}
      {!stdout && !stderr && !files.length && !needs && <p class="muted">It printed nothing.</p>}
      <Files files={files} />
      {deleted.length > 0 && <p class="muted">Deleted {deleted.join(", ")}</p>}
      {event.notes.map((note) => (
        <p key={note} class="muted">
          {note}
        </p>
      ))}
    </Card>
  );
}

export function Check({ event: { name, passed, detail } }: { event: Event<"check_finished"> }) {
  return (
    <Card label="Check" {...passOrFail(passed, `Check ${passed ? "passed" : "failed"}: ${name}`)}>
      {detail && !passed && <Output>{detail}</Output>}
    </Card>
  );
}

export function ToolResult({ event }: { event: Event<"tool_finished"> }) {
  const status = passOrFail(!event.failed, `${event.name} ${event.failed ? "failed" : "answered"}`);
  return (
    <Card label="Tool result" aside={duration(event.seconds)} {...status}>
      {event.text && <Output error={event.failed}>{event.text}</Output>}
      <Files files={event.files} />
    </Card>
  );
}

export function Delivery({ event: { author, files } }: { event: Event<"files_written"> }) {
  return (
    <Card label="Files" tone="plain" icon="download" title={`Written by ${author}`}>
      <Files files={files} />
    </Card>
  );
}
