import { LIVE_MS, remove, useResource, withQuery } from "../api";
import { capitalised } from "../format";
import { Ask, Page, Table, When } from "../parts";
import { link } from "../route";

type Present = Record<"id" | "role" | "since", string> &
  Record<"names" | "aliases", string[]> & { sessions: number };

export function People() {
  const { data, failure, reload } = useResource<Present[]>("people", LIVE_MS);
  return (
    <Page
      title="People"
      about="Who is signed in now. Roles and ties to chat accounts are in the server's settings."
      failure={failure}
    >
      {data && (
        <Table columns={["Who", "Role", "Also known as", "Sessions", "Signed in", "Actions"]}>
          {data.map(({ id, names, role, aliases, sessions, since }) => (
            <tr key={id}>
              <td class="wraps">
                <a href={link("audit", { person: id })} dir="auto">
                  {names.join(", ")}
                </a>{" "}
                <small>{id}</small>
              </td>
              <td>{capitalised(role)}</td>
              <td class="wraps muted">{aliases.join(", ")}</td>
              <td>{sessions}</td>
              <td class="muted">
                <When time={since} />
              </td>
              <td>
                <div class="tools">
                  <Ask
                    label="End sessions"
                    title={`End the sessions of ${names.join(", ")}?`}
                    submit="End sessions"
                    isGrave
                    onSubmit={() =>
                      remove(withQuery("people/sessions", { person: id })).then(reload)
                    }
                  >
                    <p>
                      They are signed out everywhere at once. To keep them out, also{" "}
                      {id === "admin" ? "change the admin token" : "take their role away"}.
                    </p>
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
