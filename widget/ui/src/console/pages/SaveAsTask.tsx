import { save } from "../../cards/Files";
import { Fold, Problem } from "../../conversation/parts";
import { Code } from "../../text/Code";
import { reveal } from "../../text/invisible";
import { request, useResource } from "../api";
import { Ask, type Entered, Field, Input } from "../parts";

/** `threadcrew/evaluation/from_runs.py` decides the fields. */
type Draft = {
  form: Record<"id" | "team" | "task" | "answer", string> & {
    files: string[];
    asked: { place: string; by: string; groups: string[] };
  };
  answered: string;
  correction: string;
  follows_up: boolean;
};

export function SaveAsTask({ id, run }: { id: string; run: number }) {
  const path = `tasks/${id}/${run}`;
  const download = async ({ text, all }: Entered) => {
    const form = {
      ...Object.fromEntries(["id", "team", "task", "answer"].map((name) => [name, text(name)])),
      files: all.getAll("files"),
      asked: { place: text("place"), by: text("by"), groups: all.getAll("groups") },
    };
    save(await (await request(path, "POST", form)).blob(), `${text("id")}.zip`);
  };
  return (
    <Ask label="Save as test" title="Save as test" submit="Download" onSubmit={download}>
      <Fields path={path} />
    </Ask>
  );
}

function Fields({ path }: { path: string }) {
  const { data, failure } = useResource<Draft>(path);
  if (!data) return <Problem failure={failure} />;
  const { form, answered, correction, follows_up } = data;
  return (
    <>
      <Text
        label="Question"
        name="task"
        text={form.task}
        hint={follows_up ? "The test has no earlier messages. Make this stand alone." : undefined}
      />
      {form.files.map((file) => (
        <label key={file} class="option">
          <input type="checkbox" name="files" value={file} defaultChecked />
          {reveal(file)}
        </label>
      ))}
      {correction && <Code title="The correction" language="" code={correction} />}
      <Text
        label="Right answer"
        name="answer"
        text={form.answer}
        hint="One fact on each line, such as 605.95 or North 12%. An answer must state them all, so keep only what matters."
      />
      {answered && (
        <Fold summary="What the team answered">
          <Code title="Answer" language="" code={answered} />
        </Fold>
      )}
      <div class="two-columns">
        <Input label="Name" name="id" defaultValue={form.id} required />
        <Input label="Team" name="team" defaultValue={form.team} required />
        <Input label="Asked in" name="place" defaultValue={form.asked.place} required />
        <Input label="Asked by" name="by" defaultValue={form.asked.by} required />
      </div>
      {form.asked.groups.map((group) => (
        <input key={group} type="hidden" name="groups" value={group} />
      ))}
      <p class="muted">
        Unzip the download, then run{" "}
        <code>
          threadcrew eval {form.team} tasks/{form.team} --company
        </code>
      </p>
    </>
  );
}

type TextProps = Record<"label" | "name" | "text", string> & { hint?: string };

const Text = ({ label, name, text, hint }: TextProps) => (
  <Field label={label} hint={hint}>
    {(id) => <textarea id={id} name={name} rows={3} dir="auto" defaultValue={text} required />}
  </Field>
);
