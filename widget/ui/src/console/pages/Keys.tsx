import { useState } from "preact/hooks";
import { Code } from "../../text/Code";
import { post, remove, useResource } from "../api";
import { capitalised } from "../format";
import { Ask, Dialog, Empty, type Entered, Input, Page, Pill, Table, When } from "../parts";

type Key = Record<"id" | "name" | "state", string> &
  Record<"scopes" | "teams", string[]> &
  Record<"expires_at" | "last_used_at", string | null>;

export function Keys() {
  const { data, failure, reload } = useResource<{ keys: Key[]; scopes: Record<string, string> }>(
    "keys",
  );
  const [token, setToken] = useState("");
  const create = async ({ text, all }: Entered) => {
    const made = await post<{ token: string }>("keys", {
      name: text("name"),
      scopes: all.getAll("scopes"),
      teams: text("teams")
        .split(/\s*,\s*/)
        .filter(Boolean),
      days: text("days") || null,
    });
    setToken(made.token);
    reload();
  };
  const tools = (
    <Ask label="New key" kind="primary" title="New API key" submit="Create" onSubmit={create}>
      <Input label="Name" name="name" placeholder="nightly-build" required />
      {Object.entries(data?.scopes ?? {}).map(([scope, meaning]) => (
        <label key={scope} class="option">
          <input type="checkbox" name="scopes" value={scope} defaultChecked={scope === "ask"} />
          <span>
            <strong>{scope}</strong> <span class="muted">{meaning}</span>
          </span>
        </label>
      ))}
      <Input label="Teams" name="teams" hint="With commas between them. Empty for all." />
      <Input label="Days until it expires" name="days" type="number" hint="Empty for never." />
    </Ask>
  );
  return (
    <Page title="API keys" about="For programs that use the HTTP API." {...{ tools, failure }}>
      {token && (
        <Dialog title="Copy the key now" onClose={() => setToken("")}>
          <p>Only its hash is stored, so it cannot be shown again.</p>
          <Code title="API key" language="" code={token} />
        </Dialog>
      )}
      {data?.keys.length === 0 && (
        <Empty title="No keys">Give each program its own, in place of the admin token.</Empty>
      )}
      {!!data?.keys.length && (
        <Table columns={["Name", "State", "Scopes", "Teams", "Last used", "Expires", "Actions"]}>
          {data.keys.map(({ id, name, state, scopes, teams, last_used_at, expires_at }) => (
            <tr key={id}>
              <td class="wide">
                <strong>{name}</strong> <small>{id}</small>
              </td>
              <td>
                <Pill of={state === "active" ? "verified" : "stopped"}>{capitalised(state)}</Pill>
              </td>
              <td>{scopes.join(", ")}</td>
              <td class="wraps">{teams.join(", ") || "All"}</td>
              <td class="muted">{last_used_at ? <When time={last_used_at} /> : "Never"}</td>
              <td class="muted">{expires_at ? <When time={expires_at} /> : "Never"}</td>
              <td>
                <div class="tools">
                  {state === "active" && (
                    <Ask
                      label="Revoke"
                      title={`Revoke ${name}?`}
                      submit="Revoke"
                      isGrave
                      onSubmit={() => remove(`keys/${id}`).then(reload)}
                    >
                      <p>Every process refuses it from its next request on.</p>
                    </Ask>
                  )}
                </div>
              </td>
            </tr>
          ))}
        </Table>
      )}
    </Page>
  );
}
