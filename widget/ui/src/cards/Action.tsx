import type { Event } from "../conversation/events";
import { Icon } from "../conversation/Icon";
import { Fold } from "../conversation/parts";
import { reveal } from "../text/invisible";
import { useWords, type Words } from "../words/words";
import { Diff } from "./Diff";

/** One quiet line, which unfolds to what was changed or what went wrong. */
export function Action({ event }: { event: Event<"action_finished"> }) {
  const t = useWords();
  const { name, summary, failed, diff } = event;
  const line = <bdi>{reveal(failed ? t("{0} failed", name) : translated(t, summary))}</bdi>;
  if (diff) {
    return (
      <Fold summary={line}>
        <Diff lines={diff.trimEnd().split("\n").slice(2)} />
      </Fold>
    );
  }
  return failed && summary ? (
    <Fold summary={line}>
      <p class="muted verbatim">{summary}</p>
    </Fold>
  ) : (
    <p class="notice action">
      <Icon name={failed ? "info" : "page"} />
      {line}
    </p>
  );
}

/** The server writes a summary in English, as a verb and its object. */
function translated(t: Words, summary: string): string {
  const [, verb = "", what = ""] = /^(Looked at|\w+) (.*)$/s.exec(summary) ?? [];
  const lines: Record<string, string> = {
    Read: t("Read {0}", what),
    "Looked at": t("Looked at {0}", what),
    Wrote: t("Wrote {0}", what),
    Edited: t("Edited {0}", what),
    Delivering: t("Delivering {0}", what),
  };
  return lines[verb] ?? summary;
}
