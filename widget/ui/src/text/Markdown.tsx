import { useMemo } from "preact/hooks";
import { Code } from "./Code";
import { type Block, splitAtFences } from "./fences";
import { renderProse } from "./prose";

type Props = { text: string; codeShownElsewhere?: string[] };

export function Markdown({ text, codeShownElsewhere = [] }: Props) {
  const isShown = ({ text }: Block) =>
    codeShownElsewhere.some((code) => asLines(code).includes(asLines(text)));
  const blocks = splitAtFences(text).filter((block) => !isShown(block));
  return (
    <div class="markdown" dir="auto">
      {blocks.map(({ text, language }, position) =>
        language === undefined ? (
          <Prose key={position} text={text} />
        ) : (
          <Code key={position} language={language} code={text} />
        ),
      )}
    </div>
  );
}

/** Padded, so that only whole lines match. */
function asLines(text: string): string {
  return `\n${text.trim()}\n`;
}

function Prose({ text }: { text: string }) {
  return <>{useMemo(() => renderProse(text), [text])}</>;
}
