import { Glyph, type GlyphName } from "../Glyph";
import type { Piece } from "./graph";

export const DRAGGED = "application/x-threadcrew-piece";

type Offer = [label: string, glyph: GlyphName, yaml: string];

const agent = (name: string, glyph: GlyphName, type: string): Offer => [
  name,
  glyph,
  `participants:\n  - name: ${name}\n    type: ${type}\n`,
];
const check = (label: string, yaml: string): Offer => [label, "check", `checks:\n  - ${yaml}\n`];

const SHELVES: Record<string, Offer[]> = {
  Agents: [
    agent("Coder", "code", "CodeGenAgent"),
    agent("Tester", "code", "TestGenAgent"),
    agent("Repairer", "code", "CodeRepairAgent"),
    agent("Documenter", "code", "DocGenAgent"),
    agent("Writer", "agent", "ConversationAgent"),
    agent("Critic", "agent", "CriticAgent"),
    agent("Manager", "agent", "SupervisorAgent"),
    ["Sub-team", "teams", "participants:\n  - team: coder\n    name: Sub-team\n"],
  ],
  Checks: [
    check("Tests pass", "tests: true"),
    check("Command", "command: python main.py"),
    check("Lint", "lint: true"),
    check("Printed output", "output: done\n    match: contains"),
    check("File exists", "file: report.md"),
    check("JSON schema", "json_schema: {type: object}"),
    check("Rubric", "rubric:\n      max_words: 200"),
  ],
  Ending: [
    ["Human review", "review", "human_input_mode: TERMINATE\n"],
    ["Output", "output", "output: {format: markdown}\n"],
  ],
};

export function Palette({ pieces, onAdd }: { pieces: Piece[]; onAdd: (yaml: string) => void }) {
  return (
    <section class="palette" aria-label="Pieces">
      {Object.entries(SHELVES).map(([shelf, offers]) => [
        <h2 key={shelf}>{shelf}</h2>,
        offers.map(([label, glyph, yaml]) => {
          const isUsed = shelf === "Ending" && pieces.some(({ kind }) => kind === glyph);
          return (
            // biome-ignore lint/a11y/useSemanticElements: Firefox does not drag a button.
            <div
              key={label}
              role="button"
              tabIndex={0}
              data-glyph={glyph}
              title={isUsed ? "A team has one" : "Drag it to the canvas, or click to add it last"}
              aria-disabled={isUsed}
              draggable={!isUsed}
              onDragStart={(event) => event.dataTransfer?.setData(DRAGGED, yaml)}
              onClick={() => isUsed || onAdd(yaml)}
              onKeyDown={({ key }) => isUsed || !["Enter", " "].includes(key) || onAdd(yaml)}
            >
              <Glyph name={glyph} />
              {label}
            </div>
          );
        }),
      ])}
    </section>
  );
}
