import { LIVE_MS, useResource, withQuery } from "../api";
import type { Summary } from "../conversation";
import { capitalised, cost, count, platformOf } from "../format";
import { Empty, Filter, Page, Pager, Pill, Table, When } from "../parts";
import { adjust, link, type Route } from "../route";
import type { TeamList } from "./Teams";

const STATUSES = ["working", "waiting", "verified", "completed", "failed", "stopped"];

/** The start of that day, or of a later one, where the reader is. */
function midnight(day: string | undefined, daysLater = 0): string | undefined {
  const time = new Date(`${day}T00:00`);
  time.setDate(time.getDate() + daysLater);
  return time.toJSON() ?? undefined;
}

export function Conversations({ query }: Pick<Route, "query">) {
  const { from, to, ...conditions } = query;
  const { data, failure } = useResource<{ conversations: Summary[]; next: string | null }>(
    withQuery("search", { ...conditions, since: midnight(from), until: midnight(to, 1) }),
    LIVE_MS,
  );
  const listed = useResource<TeamList>("teams").data?.teams.map(({ name }) => name) ?? [];
  const teams = new Set([...listed, ...(query.team ? [query.team] : [])]);
  const bound = (name: string) => ({
    value: query[name] ?? "",
    onChange: ({ currentTarget }: Event) =>
      adjust({ [name]: (currentTarget as HTMLInputElement).value, cursor: null }),
  });
  return (
    <Page title="Conversations" about="From every platform, as they happen." failure={failure}>
      <search class="filters">
        <Filter name="text" label="Search messages, answers and people" value={query.text} />
        <Filter name="person" label="Person" value={query.person} />
        <select aria-label="Team" {...bound("team")}>
          <option value="">Any team</option>
          {[...teams].map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        <select aria-label="Outcome" {...bound("status")}>
          <option value="">Any outcome</option>
          {STATUSES.map((status) => (
            <option key={status} value={status}>
              {capitalised(status)}
            </option>
          ))}
        </select>
        <label>
          From <input type="date" {...bound("from")} />
        </label>
        <label>
          to <input type="date" {...bound("to")} />
        </label>
      </search>
      {data?.conversations.length ? (
        <Table columns={["Task", "Outcome", "Team", "Person", "Tokens", "Cost", "Begun"]}>
          {data.conversations.map((each) => (
            <Row key={each.id} {...each} />
          ))}
        </Table>
      ) : Object.keys(query).length ? (
        data && <Empty title="Nothing matches">Search takes whole words. Try fewer filters.</Empty>
      ) : (
        data && (
          <Empty title="No conversations yet">
            Ask in Slack, Discord or the widget, or <a href={link("teams")}>try a team</a> here.
          </Empty>
        )
      )}
      <Pager cursor={query.cursor} next={data?.next} isEmpty={data?.conversations.length === 0} />
    </Page>
  );
}

function Row({ id, title, status, team, owner, owner_name, created_at, ...spent }: Summary) {
  const { tokens, usd, is_private } = spent;
  return (
    <tr>
      <td class="wide">
        <a href={link("conversation", { id })} dir="auto">
          {title || "Untitled"}
        </a>
      </td>
      <td>
        <Pill of={status} />
      </td>
      <td>{team}</td>
      <td title={owner}>
        <bdi>{owner_name}</bdi>{" "}
        <small>
          {platformOf(owner)}
          {is_private && ", private"}
        </small>
      </td>
      <td class="end">{count(tokens)}</td>
      <td class="end">{cost(usd, !(usd === null ? tokens : spent.unpriced_tokens))}</td>
      <td class="muted">
        <When time={created_at} />
      </td>
    </tr>
  );
}
