import { useResource, withQuery } from "../api";
import { capitalised, count, dollars, span } from "../format";
import { Empty, Page, Table, Tabs } from "../parts";
import { adjust, link, type Route } from "../route";

const OUTCOMES = ["verified", "completed", "failed", "stopped"];
const PERIODS = ["7 days", "30 days", "90 days"];
const TEAM_COLOURS = 7;
const OTHERS = "other teams";

type Measure = "runs" | "tokens" | "usd" | "seconds";
type Tally = Record<"day" | "team" | "outcome", string> & Record<Measure, number>;
type Series = { name: string; colour: string; tallies: Tally[] };

const sum = (tallies: Tally[], measure: Measure) =>
  tallies.reduce((total, tally) => total + tally[measure], 0);
const whole = (number: number) => number.toLocaleString("en");
const dayName = (day = "") =>
  new Date(`${day}T00:00`).toLocaleDateString(undefined, { day: "numeric", month: "short" });

export function Usage({ query }: Pick<Route, "query">) {
  const period = PERIODS.find((each) => each === `${query.days} days`) ?? "30 days";
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const { data, failure } = useResource<{ days: string[]; tallies: Tally[] }>(
    withQuery("usage", { days: Number.parseInt(period, 10), zone }),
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
      <Tabs
        label="Period"
        tabs={PERIODS}
        open={period}
        onOpen={(tab) => adjust({ days: Number.parseInt(tab, 10) })}
      />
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
    colour: `var(--${name})`,
    tallies: tallies.filter(({ outcome }) => outcome === name),
  }));
  const teams = [...new Set(tallies.map(({ team }) => team))]
    .map((name) => ({ name, tallies: tallies.filter(({ team }) => team === name) }))
    .sort((a, b) => sum(b.tallies, "runs") - sum(a.tallies, "runs"));
  const rest = teams.slice(TEAM_COLOURS).flatMap((team) => team.tallies);
  const byTeam = [...teams.slice(0, TEAM_COLOURS), { name: OTHERS, tallies: rest }]
    .map((team, index) => ({ ...team, colour: `var(--series-${index})` }))
    .filter((team) => team.tallies.length);
  return (
    <>
      <div class="charts">
        <Chart title="Runs" days={days} series={byOutcome} measure="runs" show={whole} />
        <Chart title="Cost" days={days} series={byTeam} measure="usd" show={dollars} />
        <Chart title="Tokens" days={days} series={byTeam} measure="tokens" show={count} />
        <Chart title="Working time" days={days} series={byTeam} measure="seconds" show={span} />
      </div>
      <Table
        columns={["Team", "Runs", ...OUTCOMES.map(capitalised), "Tokens", "Cost", "Time a run"]}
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
            <td class="end">{dollars(sum(tallies, "usd"))}</td>
            <td class="end">{span(sum(tallies, "seconds") / sum(tallies, "runs"))}</td>
          </tr>
        ))}
      </Table>
      <small>Cost counts only the models whose price is known.</small>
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
  const stacks = days.map((day) => {
    const parts = series.map(({ name, colour, tallies }) => {
      const ofDay = tallies.filter((tally) => tally.day === day);
      return { name, colour, amount: sum(ofDay, measure) };
    });
    const total = parts.reduce((total, { amount }) => total + amount, 0);
    return { day, total, parts: parts.filter(({ amount }) => amount) };
  });
  const highest = Math.max(...stacks.map(({ total }) => total));
  return (
    <figure class="chart" aria-label={title}>
      <figcaption>
        <span>{title}</span>
        <strong>{show(stacks.reduce((all, { total }) => all + total, 0))}</strong>
      </figcaption>
      <small>{show(highest)}</small>
      <div class="bars">
        {stacks.map(({ day, total, parts }) => {
          const lines = parts.map(({ name, amount }) => `${name}: ${show(amount)}`);
          const words = [`${dayName(day)}: ${show(total)}`, ...lines].join("\n");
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
