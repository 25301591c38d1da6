import { structuredPatch } from "diff";
import { useMemo } from "preact/hooks";
import type { CodeFile } from "../conversation/events";
import { Fold } from "../conversation/parts";
import { Code } from "../text/Code";
import { reveal } from "../text/invisible";
import { useWords } from "../words/words";

/** Past this many changed lines it is a rewrite, and the code says more than a diff. */
const MAX_CHANGED_LINES = 400;
const CONTEXT_LINES = 1;
const KINDS: Record<string, string> = { "+": "added", "-": "removed", "@": "muted" };

/** Lines of a unified diff. */
export function Diff({ lines }: { lines: string[] }) {
  return (
    <pre class="diff" dir="ltr">
      {lines.map((line, position) => (
        <span key={position} class={KINDS[line.charAt(0)]}>
          {reveal(`${line}\n`)}
        </span>
      ))}
    </pre>
  );
}

/**
 * The hunks that may stand for a file on a card, by its path. Any other file must be shown whole:
 * one that is new, one with no hunks, and every one if the diff was cut.
 */
export function hunksByPath(diff: string): Map<string, string[]> {
  const hunks = new Map<string, string[]>();
  if (diff.includes("\n[... ")) return hunks;
  const parts = `\n${diff.replace(/\n$/, "")}`.split(/\n--- [^\n]*\n\+\+\+ b\/([^\n]*)\n(?=@@ )/);
  for (let at = 1; at < parts.length; at += 2) {
    const [path = "", lines = ""] = parts.slice(at, at + 2);
    if (!lines.startsWith("@@ -0,0 ")) hunks.set(path, lines.split("\n"));
  }
  return hunks;
}

export function ChangedFile({ file, hunks }: { file: CodeFile; hunks: string[] }) {
  const t = useWords();
  return (
    <>
      <figure class="code">
        <figcaption>
          <span>{reveal(t("Changes to {0}", file.path))}</span>
        </figcaption>
        <Diff lines={hunks} />
      </figure>
      <Fold summary={<bdi>{reveal(t("All of {0}", file.path))}</bdi>}>
        <Code title={file.path} language={file.language} code={file.code} />
      </Fold>
    </>
  );
}

type Props = { before: string; after: string; open: boolean };

export function Changes({ before, after, open }: Props) {
  const t = useWords();
  const lines = useMemo(() => changedLines(before, after), [before, after]);
  if (!lines.length) return null;
  const count = (sign: string) => sign + lines.filter((line) => line.startsWith(sign)).length;
  const summary = (
    <>
      {t("Changes since the last attempt")}
      <span class="counts" dir="ltr">
        <span class="added">{count("+")}</span> <span class="removed">{count("-")}</span>
      </span>
    </>
  );
  return (
    <Fold summary={summary} open={open}>
      <Diff lines={lines} />
    </Fold>
  );
}

function changedLines(before: string, after: string): string[] {
  const ended = (code: string) => code.replace(/\n?$/, "\n");
  const options = { context: CONTEXT_LINES, maxEditLength: MAX_CHANGED_LINES };
  const patch = structuredPatch("", "", ended(before), ended(after), "", "", options);
  return (patch?.hunks ?? []).flatMap(({ lines }, position) =>
    position ? ["@@", ...lines] : lines,
  );
}
