import { useState } from "preact/hooks";
import type { CodeFile } from "../../conversation/events";
import { Problem } from "../../conversation/parts";
import { Code } from "../../text/Code";
import { may, post, remove, useResource, withQuery } from "../api";
import { encoded } from "../files";
import { Ask, Empty, type Entered, Field, Page, Table, When } from "../parts";
import { go } from "../route";

const FILE_FIELD = "file:";

export type SavedRecipe = {
  recipe: {
    name: string;
    saved_by: string;
    queries: { name: string; arguments: string }[];
    proposal: { files: CodeFile[] };
  };
  task: string;
  team: string;
  given: string[];
  inputs: string[];
  proof: string;
  kept_files: Record<string, string>;
  saved_at: string;
};

export function Recipes() {
  const { data, failure, reload } = useResource<SavedRecipe[]>("recipes");
  return (
    <Page title="Recipes" about="Approved code that runs again with no model." failure={failure}>
      {data?.length === 0 && (
        <Empty title="No recipes">Open a run whose code worked, and choose Save as recipe.</Empty>
      )}
      {!!data?.length && (
        <Table columns={["Name", "Task", "Team", "Saved by", "Saved", "Actions"]}>
          {data.map((saved) => (
            <Row key={saved.recipe.name} saved={saved} onChange={reload} />
          ))}
        </Table>
      )}
    </Page>
  );
}

function Row({ saved, onChange }: { saved: SavedRecipe; onChange: () => void }) {
  const { name, saved_by } = saved.recipe;
  const path = `recipes/${encodeURIComponent(name)}`;
  const start = async ({ all }: Entered) =>
    go("conversation", await post(`${path}/runs`, { files: await givenFiles(all) }));
  return (
    <tr>
      <td>
        <strong>{name}</strong>
      </td>
      <td class="wide" dir="auto">
        {saved.task}
      </td>
      <td>{saved.team}</td>
      <td>{saved_by}</td>
      <td class="muted">
        <When time={saved.saved_at} />
      </td>
      <td>
        <div class="tools">
          <Ask
            label="Open"
            title={name}
            submit={may("ask") ? "Run now" : undefined}
            onSubmit={start}
          >
            <Contents {...saved} />
            <FileFields paths={saved.given} />
          </Ask>
          {may("approve") && (
            <Ask
              label="Delete"
              title={`Delete ${name}?`}
              submit="Delete"
              isGrave
              onSubmit={() => remove(path).then(onChange)}
            >
              <p>Schedules that run it will start nothing.</p>
            </Ask>
          )}
        </div>
      </td>
    </tr>
  );
}

/** One for each file that a recipe must be given. */
export function FileFields({ paths }: { paths: string[] }) {
  return (
    <>
      {paths.map((path) => (
        <Field key={path} label={path}>
          {(id) => <input id={id} name={FILE_FIELD + path} type="file" required />}
        </Field>
      ))}
    </>
  );
}

/** What was chosen in those fields, under the names that the recipe knows. */
export function givenFiles(form: FormData): Promise<Record<string, string>> {
  const chosen = [...form].filter(([name]) => name.startsWith(FILE_FIELD));
  return encoded(chosen.map(([name, file]) => new File([file], name.slice(FILE_FIELD.length))));
}

/** Said wherever work is set up to repeat, as the same input only gives the same report again. */
export function Freshness({ given, inputs }: SavedRecipe) {
  if (inputs.length && !given.length) return null;
  return (
    <p class="muted">
      {given.length
        ? `A schedule keeps one copy of ${given.join(", ")}, and gives that to every run.`
        : "It reads no data from outside."}{" "}
      For fresh input, {given.length > 0 && "bring a new file each time you run it, or "}ask the
      team to query a database or fetch from an allowed host, and save that run.
    </p>
  );
}

function Contents({ recipe, inputs, kept_files, proof }: SavedRecipe) {
  return (
    <>
      <p>Its inputs: {inputs.join("; ") || "none"}.</p>
      {proof && <p>{proof}</p>}
      {recipe.queries.map((call, position) => (
        <Code key={position} title={call.name} language="json" code={call.arguments} />
      ))}
      {recipe.proposal.files.map(({ path, language, code }) => (
        <Code key={path} title={path} language={language} code={code} />
      ))}
      {Object.entries(kept_files).map(([path, code]) => (
        <Code key={path} title={path} language="" code={code} />
      ))}
    </>
  );
}

type Run = { conversation: string; run: number };

/** `repairs` is the recipe that the run began from. */
export function SaveAsRecipe({ repairs = "", ...run }: Run & { repairs?: string }) {
  const save = ({ text, all }: Entered) =>
    post("recipes", { ...run, name: text("name"), replace: all.has("replace") }).then(() =>
      go("recipes"),
    );
  return (
    <Ask label="Save as recipe" title="Save as recipe" submit="Save" onSubmit={save}>
      <NameField first={repairs} />
      <p>Saving approves this code for good. It will run without a click.</p>
      <Draft {...run} />
    </Ask>
  );
}

function NameField({ first }: { first: string }) {
  const [name, setName] = useState(first);
  const taken = useResource<SavedRecipe[]>("recipes").data?.find(
    ({ recipe }) => recipe.name.toLowerCase() === name.trim().toLowerCase(),
  )?.recipe;
  return (
    <>
      <Field label="Name">
        {(id) => (
          <input
            id={id}
            name="name"
            placeholder="weekly-sales"
            value={name}
            onInput={(event) => setName(event.currentTarget.value)}
            required
          />
        )}
      </Field>
      {taken && (
        <label key={taken.name} class="option">
          <input type="checkbox" name="replace" required />
          Replace {taken.name}, which {taken.saved_by} saved. Its schedules will run this code.
        </label>
      )}
    </>
  );
}

function Draft(run: Run) {
  const { data, failure } = useResource<SavedRecipe>(withQuery("recipe-draft", run));
  return data ? (
    <>
      <Freshness {...data} />
      <Contents {...data} />
    </>
  ) : (
    <Problem failure={failure} />
  );
}
