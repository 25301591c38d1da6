import type { ComponentChild } from "preact";
import { useMemo, useState } from "preact/hooks";
import { Icon } from "../conversation/Icon";
import type { Span } from "../highlight/tokenize";
import { useSpans } from "../highlight/useSpans";
import { useWords } from "../words/words";
import { reveal } from "./invisible";

const COPY_FEEDBACK_MS = 2000;

type Props = { title?: string; language: string; code: string };

/** Long lines wrap and nothing scrolls, so no part of the code is out of sight. */
export function Code({ language, title = language || "text", code }: Props) {
  const spans = useSpans(code.replace(/\n$/, ""), language);
  const lines = useMemo(() => numberedLines(spans), [spans]);
  return (
    <figure class="code">
      <figcaption>
        <span>{reveal(title)}</span>
        <CopyButton text={code} />
      </figcaption>
      <pre dir="ltr">{lines}</pre>
    </figure>
  );
}

export function numberedLines(
  spans: Span[],
  show: (text: string) => ComponentChild = reveal,
): ComponentChild[] {
  const lines: ComponentChild[][] = [[]];
  for (const { kind, text } of spans) {
    for (const [position, part] of text.split("\n").entries()) {
      if (position) lines.push([]);
      lines.at(-1)?.push(kind ? <span data-token={kind}>{show(part)}</span> : show(part));
    }
  }
  return lines.map((line, position) => (
    <span key={position} class="line">
      {line}
      {"\n"}
    </span>
  ));
}

function CopyButton({ text }: { text: string }) {
  const t = useWords();
  const [copied, setCopied] = useState<boolean>();
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text);
      setCopied(true);
    } catch {
      setCopied(false);
    }
    setTimeout(() => setCopied(undefined), COPY_FEEDBACK_MS);
  };
  const result = copied ? t("Copied") : t("Blocked: select the text instead");
  return (
    <button type="button" class="quiet" onClick={copy}>
      <Icon name={copied ? "check" : "copy"} />
      {copied === undefined ? t("Copy") : result}
    </button>
  );
}
