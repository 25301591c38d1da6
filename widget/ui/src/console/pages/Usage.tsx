import { useResource, withQuery } from "../api";
import { capitalised, cost, count, counted, dollars, span } from "../format";
import { Empty, Page, Table, Tabs } from "../parts";
import { adjust, link, type Route } from "../route";

const OUTCOMES = ["verified", "completed", "rated bad", "failed", "stopped"];
const PERIODS = ["7 days", "30 days", "90 days"];
const TEAM_COLOURS = 7;
const OTHERS = "other teams";

type Measure = "runs" | "tokens" | "cached_tokens" | "usd" | "unpriced_runs" | "seconds";
type Tally = Record<"day" | "team" | "outcome", string> & Record<Measure, number>;
type Series = { name: string; colour: string; tallies: Tally[] };

const sum = (tallies: Tally[], measure: Measure) =>
  tallies.reduce((total, tally) => total + tally[measure], 0);
const costOf = (tallies: Tally[]) => cost(sum(tallies, "usd"), !sum(tallies, "unpriced_runs"));
const whole = (number: number) => number.toLocaleString("en");
const dayName = (day = "") =>
  new Date(`${day}T00:00`).toLocaleDateString(undefined, { day: "numeric", month: "short" });

export const periodOf = ({ days }: Route["query"]) =>
  PERIODS.includes(`${days} days`) ? Number(days) : 30;

export const Period = ({ days }: { days: number }) => (
  <Tabs
    label="Period"
    tabs={PERIODS}
    open={`${days} days`}
    onOpen={(tab) => adjust({ days: Number.parseInt(tab, 10), cursor: null })}
  />
);

export function Usage({ query }: Pick<Route, "query">) {
  const days = periodOf(query);
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const { data, failure } = useResource<{ days: string[]; tallies: Tally[] }>(
    withQuery("usage", { days, zone }),
  );
  const teams = [...new Set(data?.tallies.map(({ team }) => team))].sort();
  const tallies = data?.tallies.filter(({ team }) => !query.team || team === query.team) ?? [];
  const tools = (
    <>
      <select
        aria-label="Team"
        value={query.team ?? ""}
        onChange={(event) => adjust({ team: event.currentTarget.value })}
      >
        <option value="">All teams</option>
        {teams.map((team) => (
          <option key={team}>{team}</option>
        ))}
      </select>
      <Period days={days} />
    </>
  );
  return (
    <Page title="Usage" about={`Finished runs, by day in ${zone}.`} {...{ tools, failure }}>
      {data && tallies.length > 0 && <Figures days={data.days} tallies={tallies} />}
      {data && !tallies.length && <Empty title="No runs">None finished in this period.</Empty>}
    </Page>
  );
}

function Figures({ days, tallies }: { days: string[]; tallies: Tally[] }) {
  const byOutcome = OUTCOMES.map((name) => ({
    name,
    colour: `var(--${name.replace(" ", "-")})`,
    tallies: tallies.filter(({ outcome }) => outcome === name),
  }));
  const teams = [...new Set(tallies.map(({ team }) => team))]
    .map((name) => ({ name, tallies: tallies.filter(({ team }) => team === name) }))
    .sort((a, b) => sum(b.tallies, "runs") - sum(a.tallies, "runs"));
  const rest = teams.slice(TEAM_COLOURS).flatMap((team) => team.tallies);
  const byTeam = [...teams.slice(0, TEAM_COLOURS), { name: OTHERS, tallies: rest }]
    .map((team, index) => ({ ...team, colour: `var(--series-${index})` }))
    .filter((team) => team.tallies.length);
  const unpriced = sum(tallies, "unpriced_runs");
  return (
    <>
      <div class="charts">
        <Chart title="Runs" days={days} series={byOutcome} measure="runs" show={whole} />
        <Chart title="Cost" days={days} series={byTeam} measure="usd" show={dollars} />
        <Chart title="Tokens" days={days} series={byTeam} measure="tokens" show={count} />
        <Chart title="Working time" days={days} series={byTeam} measure="seconds" show={span} />
      </div>
      <Table
        columns={[
          "Team",
          "Runs",
          ...OUTCOMES.map(capitalised),
          "Tokens",
          "Cached",
          "Cost",
          "Time a run",
        ]}
      >
        {teams.map(({ name, tallies }) => (
          <tr key={name}>
            <td class="wide">
              <a href={link("conversations", { team: name })}>{name}</a>
            </td>
            <td class="end">{whole(sum(tallies, "runs"))}</td>
            {OUTCOMES.map((name) => {
              const ended = tallies.filter(({ outcome }) => outcome === name);
              return (
                <td key={name} class="end">
                  {whole(sum(ended, "runs"))}
                </td>
              );
            })}
            <td class="end">{count(sum(tallies, "tokens"))}</td>
            <td class="end">{count(sum(tallies, "cached_tokens"))}</td>
            <td class="end">{costOf(tallies)}</td>
            <td class="end">{span(sum(tallies, "seconds") / sum(tallies, "runs"))}</td>
          </tr>
        ))}
      </Table>
      {unpriced > 0 && (
        <small>
          The cost leaves out models with no known price, in {counted(unpriced, "run")}.
        </small>
      )}
    </>
  );
}

type ChartProps = {
  title: string;
  days: string[];
  series: Series[];
  measure: Measure;
  show: (amount: number) => string;
};

function Chart({ title, days, series, measure, show }: ChartProps) {
  const total = (some: Tally[]) => (measure === "usd" ? costOf(some) : show(sum(some, measure)));
  const stacks = days.map((day) => {
    const parts = series.map(({ name, colour, tallies }) => {
      const ofDay = tallies.filter((tally) => tally.day === day);
      return { name, colour, ofDay, amount: sum(ofDay, measure) };
    });
    const all = parts.flatMap(({ ofDay }) => ofDay);
    return { day, all, parts: parts.filter(({ amount }) => amount) };
  });
  const highest = Math.max(...stacks.map(({ all }) => sum(all, measure)));
  return (
    <figure class="chart" aria-label={title}>
      <figcaption>
        <span>{title}</span>
        <strong>{total(stacks.flatMap(({ all }) => all))}</strong>
      </figcaption>
      <small>{highest > 0 && show(highest)}</small>
      <div class="bars">
        {stacks.map(({ day, all, parts }) => {
          const lines = parts.map(({ name, ofDay }) => `${name}: ${total(ofDay)}`);
          const words = [`${dayName(day)}: ${total(all)}`, ...lines].join("\n");
          return (
            <div key={day} role="img" aria-label={words} title={words}>
              {parts.map(({ name, colour, amount }) => (
                <i
                  key={name}
                  style={{ background: colour, height: `${(100 * amount) / highest}%` }}
                />
              ))}
            </div>
          );
        })}
      </div>
      <div class="axis">
        <small>{dayName(days[0])}</small>
        <small>{dayName(days.at(-1))}</small>
      </div>
      <ul class="legend">
        {series.map(({ name, colour }) => (
          <li key={name}>
            <i style={{ background: colour }} />
            {name}
          </li>
        ))}
      </ul>
    </figure>
  );
}
