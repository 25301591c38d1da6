import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Fold, Problem } from "../../conversation/parts";
import { Code } from "../../text/Code";
import { reveal } from "../../text/invisible";
import { useResource } from "../api";
import { cost, counted, exactly, span } from "../format";
import { Glyph, type GlyphName } from "../Glyph";
import { link } from "../route";

/** `threadcrew_web/console/steps.py` decides the fields. */
type Block = { label: string; text: string; language: string | null };
type Spent = Record<"tokens" | "cached_tokens" | "unpriced_tokens" | "seconds", number> & {
  usd: number | null;
};
type Step = Spent & {
  seq: number;
  at: string;
  kind: GlyphName;
  title: string;
  note: string;
  tone: "plain" | "good" | "bad";
  facts: Record<string, string>;
  blocks: Block[];
  has_prompt: boolean;
};
export type TraceOfRun = Spent & {
  run: number;
  notes: string[];
  steps: Step[];
  may_be_a_recipe: boolean;
};

function spending({ tokens, cached_tokens, unpriced_tokens, usd, seconds }: Spent): string {
  const parts = [
    tokens && counted(tokens, "token"),
    cached_tokens && `${cached_tokens.toLocaleString("en")} cached`,
    usd ? cost(usd, !unpriced_tokens) : unpriced_tokens && "cost unknown",
    seconds && span(seconds),
  ];
  return parts.filter(Boolean).join(" · ");
}

type Props = { id: string; trace: TraceOfRun; children: ComponentChildren };

export function Trace({ id, trace, children }: Props) {
  return (
    <section class="trace" aria-label="Trace">
      <header>
        <h2>Trace</h2>
        {children}
        <small>
          {trace.notes.length > 0 && (
            <>
              <a href={link("notes", { ids: trace.notes.join() })}>
                {counted(trace.notes.length, "note")}
              </a>
              {spending(trace) && " · "}
            </>
          )}
          {spending(trace)}
        </small>
      </header>
      <ol>
        {trace.steps.map((step) => (
          <StepView key={step.seq} id={id} step={step} share={step.seconds / trace.seconds} />
        ))}
      </ol>
    </section>
  );
}

function StepView({ id, step, share }: { id: string; step: Step; share: number }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <li class={step.tone}>
      <span class="badge">
        <Glyph name={step.kind} />
      </span>
      <details onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary>
          <span>
            <strong>{step.title}</strong> <span dir="auto">{step.note}</span>
          </span>
          <small>
            {spending(step)}
            {share > 0.02 && <i style={{ width: `${share * 120}px` }} />}
          </small>
        </summary>
        {isOpen && (
          <div class="detail">
            <dl class="terms">
              {Object.entries({ When: exactly(step.at), ...step.facts }).map(([name, value]) => (
                <div key={name}>
                  <dt>{name}</dt>
                  <dd>{reveal(value)}</dd>
                </div>
              ))}
            </dl>
            {step.has_prompt && <Prompt path={`prompts/${id}/${step.seq}`} />}
            <Blocks blocks={step.blocks} />
          </div>
        )}
      </details>
    </li>
  );
}

function Prompt({ path }: { path: string }) {
  const { data, failure } = useResource<Block[]>(path);
  return (
    <Fold summary="The prompt, as it was sent">
      {data && <Blocks blocks={data} />}
      <Problem failure={failure} />
    </Fold>
  );
}

function Blocks({ blocks }: { blocks: Block[] }) {
  return (
    <>
      {blocks.map(({ label, text, language }, position) => (
        <Code key={position} title={label} language={language ?? ""} code={text} />
      ))}
    </>
  );
}
