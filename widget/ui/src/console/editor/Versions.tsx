import { Changes } from "../../cards/Diff";
import { post, remove, withQuery } from "../api";
import { Ask, Empty, Pill, When } from "../parts";
import type { Point } from "./graph";

export type Version = {
  number: number;
  /** With none, this version withdrew the team. */
  yaml: string | null;
  layout: Record<string, Point>;
  note: string;
  saved_by: string;
  saved_at: string;
};

type Props = {
  name?: string;
  versions: Version[];
  hasEdits: boolean;
  onChange: () => Promise<void>;
};

export function Versions({ name, versions, hasEdits, onChange }: Props) {
  const [current] = versions;
  if (!current) return <Empty title="No versions yet">Each save adds one here.</Empty>;
  const consent = hasEdits && (
    <label class="option">
      <input type="checkbox" required />
      Discard my unsaved changes on the canvas
    </label>
  );
  return (
    <div class="inspector">
      <ol class="versions">
        {versions.map(({ number, yaml, note, saved_by, saved_at }) => (
          <li key={number}>
            <div>
              <strong>Version {number}</strong> <span dir="auto">{note}</span>
              <small>
                {saved_by} · <When time={saved_at} />
              </small>
            </div>
            {yaml && number === current.number && <Pill of="verified">In use</Pill>}
            {yaml && number !== current.number && (
              <Ask
                label="Restore"
                title={`Restore version ${number}?`}
                submit="Restore"
                onSubmit={() =>
                  post("team/restore", { name, number, base: current.number }).then(onChange)
                }
              >
                <p>It is saved as version {current.number + 1}, which new runs use at once.</p>
                <Changes before={current.yaml ?? ""} after={yaml} open />
                {consent}
              </Ask>
            )}
          </li>
        ))}
      </ol>
      {current.yaml && (
        <div class="tools">
          <Ask
            label="Withdraw"
            title={`Withdraw ${name}?`}
            submit="Withdraw"
            isGrave
            onSubmit={() =>
              remove(withQuery("team", { name, base: current.number })).then(onChange)
            }
          >
            <p>
              A team file or built-in team of this name is used again, if there is one. The versions
              are kept.
            </p>
            {consent}
          </Ask>
        </div>
      )}
    </div>
  );
}
