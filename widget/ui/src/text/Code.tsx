import type { ComponentChild } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Span } from "../highlight/tokenize";
import { useSpans } from "../highlight/useSpans";
import { Icon } from "../shell/Icon";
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

function numberedLines(spans: Span[]): ComponentChild[] {
  const lines: ComponentChild[][] = [[]];
  for (const { kind, text } of spans) {
    for (const [position, part] of text.split("\n").entries()) {
      if (position) lines.push([]);
      lines.at(-1)?.push(kind ? <span data-token={kind}>{reveal(part)}</span> : reveal(part));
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
  const [label, setLabel] = useState("Copy");
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text);
      setLabel("Copied");
    } catch {
      setLabel("Blocked: select the text instead");
    }
    setTimeout(() => setLabel("Copy"), COPY_FEEDBACK_MS);
  };
  return (
    <button type="button" class="quiet" onClick={copy}>
      <Icon name={label === "Copied" ? "check" : "copy"} />
      {label}
    </button>
  );
}
