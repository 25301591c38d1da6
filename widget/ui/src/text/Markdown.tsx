import { useMemo } from "preact/hooks";
import { Code } from "./Code";
import { type Block, splitAtFences } from "./fences";
import { renderProse } from "./prose";

export function Markdown({ blocks }: { blocks: Block[] }) {
  return (
    <div class="markdown">
      {blocks.map(({ text, language }, position) =>
        language === undefined ? (
          <Prose key={position} text={text} />
        ) : (
          <Code key={position} title={language || "text"} language={language} code={text} />
        ),
      )}
    </div>
  );
}

/** A text's blocks, without the code that is shown elsewhere. */
export function blocksOf(markdown: string, shownElsewhere: string[] = []): Block[] {
  const isShown = (text: string) => shownElsewhere.some((code) => code.includes(text.trim()));
  return splitAtFences(markdown).filter(
    ({ text, language }) => language === undefined || !isShown(text),
  );
}

function Prose({ text }: { text: string }) {
  return <>{useMemo(() => renderProse(text), [text])}</>;
}
