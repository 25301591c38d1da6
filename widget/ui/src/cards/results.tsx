/** What came of running code, a check or a tool. All of it is shown as plain text. */
import type { Event, Limit } from "../conversation/events";
import { Output } from "../conversation/parts";
import { duration } from "../words/quantities";
import { useWords, type Words } from "../words/words";
import { Files } from "./Files";
import { Card, type Status } from "./parts";

const good = (title: string): Status => ({ tone: "good", icon: "check", title });
const bad = (title: string): Status => ({ tone: "bad", icon: "cross", title });

function statusOf(t: Words, { needs, limit, exit_code }: Event<"execution_finished">): Status {
  const limits: Record<Limit, string> = {
    time: t("Stopped at the time limit"),
    memory: t("Stopped at the memory limit"),
    processes: t("Stopped at the process limit"),
    disk: t("Stopped at the disk limit"),
    output: t("Stopped for printing too much"),
  };
  if (needs) return { tone: "warn", icon: "info", title: t("Not run: needs {0}", needs) };
  if (limit) return bad(limits[limit]);
  return exit_code ? bad(t("The code failed")) : good(t("Ran successfully"));
}

export function headlineOf(t: Words, event: Event<"execution_finished">) {
  const exit = event.exit_code ? `${t("exit {0}", event.exit_code)} · ` : "";
  const aside = event.needs ? undefined : exit + duration(t, event.seconds);
  return { aside, ...statusOf(t, event) };
}

export function Execution({ event }: { event: Event<"execution_finished"> }) {
  const t = useWords();
  return (
    <Card label={t("Result")} {...headlineOf(t, event)}>
      <Produced event={event} />
    </Card>
  );
}

export function Produced({ event }: { event: Event<"execution_finished"> }) {
  const t = useWords();
  const { stdout, stderr, needs, exit_code } = event;
  const { files, deleted } = event.step && exit_code ? { files: [], deleted: [] } : event;
  return (
    <>
      {stdout && <Output>{stdout}</Output>}
      {stderr && <Output kind={exit_code && !needs ? "stderr" : undefined}>{stderr}</Output>}
      {!stdout && !stderr && !files.length && !needs && (
        <p class="muted">{t("It printed nothing.")}</p>
      )}
      <Files files={files} previews={event.step ? "pictures" : "all"} />
      {deleted.length > 0 && <p class="muted">{t("Deleted {0}", deleted.join(", "))}</p>}
      {event.notes.map((note) => (
        <p key={note} class="muted" dir="auto">
          {note}
        </p>
      ))}
    </>
  );
}

export function Check({ event: { name, passed, detail } }: { event: Event<"check_finished"> }) {
  const t = useWords();
  const status = passed ? good(t("Check passed: {0}", name)) : bad(t("Check failed: {0}", name));
  return (
    <Card label={t("Check")} {...status}>
      {detail && !passed && <Output>{detail}</Output>}
    </Card>
  );
}

export function ToolResult({ event }: { event: Event<"tool_finished"> }) {
  const t = useWords();
  const { name, failed, text } = event;
  const status = failed ? bad(t("{0} failed", name)) : good(t("Used {0}", name));
  return (
    <Card label={t("Tool result")} aside={duration(t, event.seconds)} {...status}>
      {text && <Output kind={failed ? "stderr" : undefined}>{text}</Output>}
      <Files files={event.files} />
    </Card>
  );
}

export function Delivery({ event: { author, files } }: { event: Event<"files_written"> }) {
  const t = useWords();
  return (
    <Card label={t("Files")} tone="plain" icon="page" title={t("Written by {0}", author)}>
      <Files files={files} />
    </Card>
  );
}
