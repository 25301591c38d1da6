import { useState } from "preact/hooks";
import { reveal } from "../../text/invisible";
import { post, remove, useResource, withQuery } from "../api";
import { capitalised, counted } from "../format";
import { Ask, Empty, type Entered, Field, Filter, Input, Page, Table, When } from "../parts";
import { link, type Route } from "../route";

type Note = Record<"id" | "scope" | "text" | "author" | "approver" | "written_at", string>;
type Listed = { notes: Note[]; sites: string[]; longest: number };

const ID_HINTS: Record<string, string> = {
  "channel:": "Such as slack:C024BE91L. A run's trace shows it, under Where.",
  "person:": "Such as slack:U024BE7LH. It applies in their direct messages, and in no channel.",
};

export const place = (scope: string) => capitalised(scope.replace(":", " "));

export function Notes({ query }: Pick<Route, "query">) {
  const { data, failure, reload } = useResource<Listed>("notes");
  const ids = query.ids?.split(",");
  const sought = (query.text ?? "").toLowerCase();
  const chosen = data?.notes.filter(({ id }) => !ids || ids.includes(id)) ?? [];
  const shown = chosen.filter((note) =>
    [note.id, note.text, note.scope, note.author].join(" ").toLowerCase().includes(sought),
  );
  const add = ({ text }: Entered) =>
    post("notes", { scope: text("scope") + text("id"), text: text("text") }).then(reload);
  const tools = (
    <>
      <Filter name="text" label="Search notes" value={query.text} />
      <Ask label="New note" kind="primary" title="New note" submit="Save" onSubmit={add}>
        <Words longest={data?.longest} />
        <ScopeFields sites={data?.sites ?? []} />
      </Ask>
    </>
  );
  const about = ids ? (
    <span>
      The run had {counted(ids.length, "note")}.{" "}
      {data && chosen.length < ids.length && "Any since corrected or deleted are in its trace. "}
      <a href={link("notes")}>Show all notes</a>
    </span>
  ) : (
    "Definitions and preferences that later runs are given."
  );
  return (
    <Page title="Notes" {...{ about, tools, failure }}>
      {data?.notes.length === 0 && (
        <Empty title="No notes">Add one here, or tell the bot “Remember that…”.</Empty>
      )}
      {!!data?.notes.length && !shown.length && <Empty title="Nothing matches" />}
      {shown.length > 0 && (
        <Table columns={["Note", "For", "Written by", "When", "Actions"]}>
          {shown.map(({ id, scope, text, author, approver, written_at }) => (
            <tr key={id}>
              <td class="wide wraps">
                <span dir="auto">{reveal(text)}</span> <small>{id}</small>
              </td>
              <td>{place(scope)}</td>
              <td>
                {author} {approver !== author && <small>approved by {approver}</small>}
              </td>
              <td class="muted">
                <When time={written_at} />
              </td>
              <td>
                <div class="tools">
                  <Ask
                    label="Correct"
                    title="Correct this note"
                    submit="Save"
                    onSubmit={(entered) =>
                      post("notes", { scope, text: entered.text("text"), replaces: id }).then(
                        reload,
                      )
                    }
                  >
                    <Words longest={data?.longest} text={text} />
                    <p>It becomes your note, and reaches every team.</p>
                  </Ask>
                  <Ask
                    label="Delete"
                    title="Delete this note?"
                    submit="Delete"
                    isGrave
                    onSubmit={() => remove(withQuery(`notes/${id}`, { scope })).then(reload)}
                  >
                    <p dir="auto">{reveal(text)}</p>
                  </Ask>
                </div>
              </td>
            </tr>
          ))}
        </Table>
      )}
    </Page>
  );
}

export function Words({ longest, text }: { longest?: number; text?: string }) {
  return (
    <Field label="Note" hint={`A sentence or two, of up to ${longest} characters.`}>
      {(id) => <textarea id={id} name="text" rows={4} defaultValue={text} required />}
    </Field>
  );
}

function ScopeFields({ sites }: { sites: string[] }) {
  const [scope, setScope] = useState("everywhere");
  return (
    <>
      <Field label="For">
        {(id) => (
          <select id={id} name="scope" onChange={(event) => setScope(event.currentTarget.value)}>
            <option value="everywhere">Everywhere, except sites</option>
            <option value="channel:">One channel</option>
            <option value="person:">One person</option>
            {sites.map((site) => (
              <option key={site} value={`site:${site}`}>
                The visitors of the site {site}
              </option>
            ))}
          </select>
        )}
      </Field>
      {ID_HINTS[scope] && <Input label="Id" name="id" hint={ID_HINTS[scope]} required />}
    </>
  );
}
