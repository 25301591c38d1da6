import type { Mistake } from "./useVerdict";

type Props = { yaml: string; mistakes: Mistake[]; onInput: (yaml: string) => void };

/** The YAML itself, with the lines that have a mistake marked beside it. */
export function Source({ yaml, mistakes, onInput }: Props) {
  const lines = yaml.split("\n");
  return (
    <div class="yaml">
      <div aria-hidden="true">
        {lines.map((_, index) => (
          <span key={index} data-wrong={mistakes.some(({ line }) => line === index + 1)}>
            {index + 1}
          </span>
        ))}
      </div>
      <textarea
        aria-label="YAML"
        spellcheck={false}
        wrap="off"
        rows={lines.length + 1}
        value={yaml}
        onInput={(event) => onInput(event.currentTarget.value)}
      />
    </div>
  );
}
