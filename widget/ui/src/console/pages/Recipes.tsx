import type { CodeFile } from "../../conversation/events";
import { Problem } from "../../conversation/parts";
import { Code } from "../../text/Code";
import { may, post, remove, useResource, withQuery } from "../api";
import { encoded } from "../files";
import { Ask, Empty, type Entered, Field, Input, Page, Table, When } from "../parts";
import { go } from "../route";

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
  const start = async ({ all }: Entered) => {
    const chosen = saved.given.map((path) => new File([all.get(path) as File], path));
    go("conversation", await post(`${path}/runs`, { files: await encoded(chosen) }));
  };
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
            {saved.given.map((path) => (
              <Field key={path} label={path}>
                {(id) => <input id={id} name={path} type="file" required />}
              </Field>
            ))}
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

export function SaveAsRecipe(run: Run) {
  const save = ({ text }: Entered) =>
    post("recipes", { ...run, name: text("name") }).then(() => go("recipes"));
  return (
    <Ask label="Save as recipe" title="Save as recipe" submit="Save" onSubmit={save}>
      <Input label="Name" name="name" placeholder="weekly-sales" required />
      <p>Saving approves this code for good. It will run without a click.</p>
      <Draft {...run} />
    </Ask>
  );
}

function Draft(run: Run) {
  const { data, failure } = useResource<SavedRecipe>(withQuery("recipe-draft", run));
  return data ? <Contents {...data} /> : <Problem failure={failure} />;
}
