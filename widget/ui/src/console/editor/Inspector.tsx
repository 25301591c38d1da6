import { useState } from "preact/hooks";
import { Button } from "../../cards/parts";
import { Field } from "../parts";
import { drawable, fieldsOf, listOf, type Path, textOf, type Value, valueAt } from "./document";
import { connected, type Draft, detached, isLoose, removed, unlinked, withValue } from "./draft";
import { formFor, type Setting } from "./forms";
import { type Link, type Piece, WHEN } from "./graph";

export type Suggestions = Record<NonNullable<Setting["suggests"]>, string[]>;

/** A gesture with no `streak` may renumber the pieces, so it ends the selection. */
export type Apply = (gesture: (draft: Draft) => Draft, streak?: string) => void;

type Props = { draft: Draft; apply: Apply };
type PieceProps = Props & { piece: Piece; pieces: Piece[]; suggestions: Suggestions };

export function PieceInspector({ draft, piece, pieces, suggestions, apply }: PieceProps) {
  const { id, kind } = piece;
  const team = drawable(draft.loose[id] ?? draft.yaml) ?? {};
  const isTeam = kind === "task" || kind === "selector";
  const base = isTeam ? [] : piece.path;
  const form = formFor(piece, fieldsOf(valueAt(team, base)));
  return (
    <div class="inspector">
      {Object.entries(form).map(([heading, settings]) => (
        <fieldset key={heading}>
          <legend>{heading}</legend>
          {settings.map((setting) => {
            const path: Path = [...base, ...setting.key.split(".").filter(Boolean)];
            return (
              <Control
                key={setting.key}
                {...{ setting, value: valueAt(team, path) }}
                suggested={setting.suggests && suggestions[setting.suggests]}
                onSet={(value) => apply((it) => withValue(it, id, path, value), `${id}:${path}`)}
              />
            );
          })}
        </fieldset>
      ))}
      {!isTeam && (
        <>
          <Field label="Connect from">
            {(field) => (
              <select
                id={field}
                value=""
                onChange={({ currentTarget: { value } }) => apply((it) => connected(it, value, id))}
              >
                <option value="">Choose who goes before it</option>
                {pieces
                  .filter((each) => each.id !== id && each.kind !== "output")
                  .map((each) => (
                    <option key={each.id} value={each.id}>
                      {each.title}
                    </option>
                  ))}
              </select>
            )}
          </Field>
          <div class="tools">
            {!isLoose(id) && (
              <Button onClick={() => apply((it) => detached(it, id))}>Disconnect</Button>
            )}
            <Button onClick={() => apply((it) => removed(it, id))}>Remove</Button>
          </div>
        </>
      )}
    </div>
  );
}

export function LinkInspector({ draft, link, apply }: Props & { link: Link }) {
  const path = ["rules", link.rule ?? 0, "when"];
  const meaning = {
    next: "This is the order of the run. Removing it disconnects what it leads to.",
    spoke: "This agent is called on when it is needed, and then hands back.",
    return: "This edge follows from the team's pattern, and needs no drawing.",
    rule: "The first rule that fits decides who goes next. With none, the next in order does.",
  };
  return (
    <div class="inspector">
      <fieldset>
        <legend>Edge</legend>
        <p class="muted">{meaning[link.kind]}</p>
        {link.kind === "rule" && (
          <Control
            setting={{ key: "when", label: "Taken", as: WHEN, usual: "always" }}
            value={valueAt(drawable(draft.yaml) ?? {}, path)}
            onSet={(value) => apply((it) => withValue(it, "task", path, value), `${path}`)}
          />
        )}
      </fieldset>
      {link.kind !== "return" && (
        <div class="tools">
          <Button onClick={() => apply((it) => unlinked(it, link))}>Remove</Button>
        </div>
      )}
    </div>
  );
}

type ControlProps = {
  setting: Setting;
  value?: Value;
  suggested?: string[];
  onSet: (value?: Value) => void;
};

function Control({ setting, value, suggested, onSet }: ControlProps) {
  const { label, hint, as, usual, empty } = setting;
  const stored = listOf(value).join("\n") || (value === empty ? "" : textOf(value));
  // The box keeps what is being typed, such as an empty last line, which the YAML would not.
  const [typed, setTyped] = useState<string>();
  const set = (text: string) => {
    const lines = text.split("\n").flatMap((line) => line.trim() || []);
    onSet(lines.length ? (as === "lines" ? lines : text) : empty);
  };
  const box = {
    value: typed ?? stored,
    placeholder: usual,
    onInput: ({ currentTarget }: Event) => {
      const text = (currentTarget as HTMLInputElement).value;
      setTyped(text);
      if (as !== "name") set(text);
    },
    onBlur: () => {
      if (as === "name" && typed !== undefined) set(typed.trim());
      setTyped(undefined);
    },
  };
  const control = (id: string) => {
    if (typeof as === "object") {
      const chosen = [stored, usual].find((each) => each && each in as) ?? "";
      return (
        <select id={id} value={chosen} onChange={(event) => set(event.currentTarget.value)}>
          {Object.entries(as).map(([value, words]) => (
            <option key={value} value={value}>
              {words}
            </option>
          ))}
        </select>
      );
    }
    if (as === "prose" || as === "lines") return <textarea id={id} rows={2} dir="auto" {...box} />;
    return (
      <>
        <input
          id={id}
          list={`${id}-list`}
          inputMode={as === "number" ? "decimal" : "text"}
          onKeyDown={({ key, currentTarget }) => key === "Enter" && currentTarget.blur()}
          {...box}
        />
        <datalist id={`${id}-list`}>
          {suggested?.map((each) => (
            <option key={each} value={each} />
          ))}
        </datalist>
      </>
    );
  };
  return <Field {...{ label, hint }}>{control}</Field>;
}
