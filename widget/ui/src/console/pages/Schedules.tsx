import { useState } from "preact/hooks";
import { Button } from "../../cards/parts";
import { useAttempt } from "../../conversation/actions";
import { post, remove, useResource, withQuery } from "../api";
import { Ask, Empty, type Entered, Field, Input, Page, Pill, Table, When } from "../parts";
import { link } from "../route";
import { FileFields, Freshness, givenFiles, type SavedRecipe } from "./Recipes";
import type { TeamList } from "./Teams";

const REFRESH_MS = 10_000;

type ScheduleEntry = {
  name: string;
  next_tick: string | null;
  warning: string | null;
  state: {
    schedule: Record<"cron" | "timezone", string> &
      Record<"task" | "team" | "recipe" | "post_to", string | null>;
    owner: { name: string } | null;
    is_paused: boolean;
    last_tick: string | null;
    last_conversation: string | null;
    problem: string | null;
    files: string[];
  };
};

export function Schedules() {
  const { data, failure, reload } = useResource<ScheduleEntry[]>("schedules", REFRESH_MS);
  const pausing = useAttempt();
  const add = async ({ all }: Entered) => {
    const typed = [...all].filter(([, value]) => value && typeof value === "string");
    const { runs, ...given } = Object.fromEntries(typed);
    await post("schedules", { ...given, ...JSON.parse(`${runs}`), files: await givenFiles(all) });
    reload();
  };
  return (
    <Page
      title="Schedules"
      about="Tasks and recipes that start by the clock."
      failure={failure ?? pausing.failure}
      tools={
        <Ask label="New schedule" kind="primary" title="New schedule" submit="Add" onSubmit={add}>
          <ScheduleFields />
        </Ask>
      }
    >
      {data?.length === 0 && (
        <Empty title="No schedules">Add one here, in a chat, or in threadcrew.toml.</Empty>
      )}
      {!!data?.length && (
        <Table columns={["Does", "When", "Posts to", "Owner", "Next", "Last", "Actions"]}>
          {data.map(
            ({ name, next_tick, warning, state: { schedule, owner, is_paused, ...last } }) => (
              <tr key={name}>
                <td class="wide" title={schedule.task ?? ""}>
                  <strong>{schedule.task ?? `The recipe ${schedule.recipe}`}</strong>{" "}
                  <small>{schedule.team}</small>
                  {last.files.length > 0 && (
                    <p class="muted">With its copy of {last.files.join(", ")}</p>
                  )}
                  {warning && <p class="trouble">{warning}</p>}
                  {last.problem && <p class="trouble">{last.problem}</p>}
                </td>
                <td>
                  <code>{schedule.cron}</code> <small>{schedule.timezone}</small>
                </td>
                <td>{schedule.post_to ?? "–"}</td>
                <td>{owner?.name ?? "The settings"}</td>
                <td>{next_tick ? <When time={next_tick} /> : <Pill of="stopped">Paused</Pill>}</td>
                <td>
                  {last.last_tick ? (
                    <a href={link("conversation", { id: last.last_conversation })}>
                      <When time={last.last_tick} />
                    </a>
                  ) : (
                    "–"
                  )}
                </td>
                <td>
                  <div class="tools">
                    <Button
                      onClick={() =>
                        pausing.run(() =>
                          post("schedules/pause", { name, paused: !is_paused }).then(reload),
                        )
                      }
                    >
                      {is_paused ? "Resume" : "Pause"}
                    </Button>
                    {owner && (
                      <Ask
                        label="Remove"
                        title="Remove this schedule?"
                        submit="Remove"
                        isGrave
                        onSubmit={() => remove(withQuery("schedules", { name })).then(reload)}
                      >
                        <p>The conversations that it began are kept.</p>
                      </Ask>
                    )}
                  </div>
                </td>
              </tr>
            ),
          )}
        </Table>
      )}
    </Page>
  );
}

function ScheduleFields() {
  const teams = useResource<TeamList>("teams").data?.teams ?? [];
  const recipes = useResource<SavedRecipe[]>("recipes").data ?? [];
  const [runs, setRuns] = useState("{}");
  const chosen = recipes.find(({ recipe }) => recipe.name === JSON.parse(runs).recipe);
  const option = (kind: string, name: string) => (
    <option key={name} value={JSON.stringify({ [kind]: name })}>
      The {kind} {name}
    </option>
  );
  return (
    <>
      <Field label="Runs">
        {(id) => (
          <select id={id} name="runs" onChange={(event) => setRuns(event.currentTarget.value)}>
            <option value="{}">The default team</option>
            {teams.map(({ name }) => option("team", name))}
            {recipes.map(({ recipe }) => option("recipe", recipe.name))}
          </select>
        )}
      </Field>
      {chosen ? (
        <>
          <FileFields key={runs} paths={chosen.given} />
          <Freshness {...chosen} />
        </>
      ) : (
        <Field label="Task">{(id) => <textarea id={id} name="task" rows={3} required />}</Field>
      )}
      <Input
        label="When"
        name="cron"
        defaultValue="0 9 * * MON-FRI"
        hint="Minute, hour, day, month and weekday, as in cron."
        required
      />
      <Input
        label="Time zone"
        name="timezone"
        defaultValue={Intl.DateTimeFormat().resolvedOptions().timeZone}
      />
      <Input label="Post to" name="post_to" hint="Optional. A channel, such as slack:C024BE91L." />
    </>
  );
}
