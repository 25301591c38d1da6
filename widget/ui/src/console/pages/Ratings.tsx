import { useState } from "preact/hooks";
import type { Event, Rating } from "../../conversation/events";
import { reveal } from "../../text/invisible";
import { post, useResource, withQuery } from "../api";
import type { Summary } from "../conversation";
import { capitalised } from "../format";
import { Ask, Empty, type Entered, Field, Page, Pager, Pill, Table, Tabs, When } from "../parts";
import { adjust, go, link, type Route } from "../route";
import { place, Words } from "./Notes";
import { Period, periodOf } from "./Usage";

const REFRESH_MS = 10_000;
const KINDS = ["All", "Good", "Bad"];

type About = Record<"team" | "model", string>;
type Share = About & Record<Rating, number>;
type Listed = {
  conversation: Summary;
  event: Event<"run_rated"> & About & { rating: Rating; comment: string; by: string };
  answer: string;
  scope: string | null;
};
type Found = { shares: Share[]; ratings: Listed[]; next: string | null; longest_note: number };

export function Ratings({ query }: Pick<Route, "query">) {
  const { rating, team, cursor } = query;
  const days = periodOf(query);
  const { data, failure } = useResource<Found>(
    withQuery("ratings", { days, rating, team, cursor }),
    REFRESH_MS,
  );
  return (
    <Page
      title="Ratings"
      about="What people thought of the answers. Only a person's latest rating of a run counts."
      tools={<Period days={days} />}
      failure={failure}
    >
      {data?.shares.length === 0 && (
        <Empty title="No ratings">Nobody gave a thumb up or down in this period.</Empty>
      )}
      {!!data?.shares.length && (
        <>
          <Shares shares={data.shares} days={days} />
          <div class="tools">
            <Tabs
              label="Rating"
              tabs={KINDS}
              open={capitalised(rating ?? "all")}
              onOpen={(tab) =>
                adjust({ rating: tab === "All" ? null : tab.toLowerCase(), cursor: null })
              }
            />
            {team && <a href={link("ratings", { days, rating })}>Show all teams</a>}
          </div>
          {data.ratings.length ? (
            <Table columns={["When", "Who", "Rating", "Comment", "Answer", "Actions"]}>
              {data.ratings.map((each) => (
                <Row
                  key={`${each.conversation.id}/${each.event.seq}`}
                  {...each}
                  longest={data.longest_note}
                />
              ))}
            </Table>
          ) : (
            <Empty title="Nothing matches" />
          )}
        </>
      )}
      <Pager cursor={cursor} next={data?.next} />
    </Page>
  );
}

function Shares({ shares, days }: { shares: Share[]; days: number }) {
  return (
    <Table columns={["Team", "Model", "Good", "Bad", "Share good"]}>
      {shares.map(({ team, model, good, bad }) => (
        <tr key={`${team}/${model}`}>
          <td>
            <a href={link("ratings", { days, team })}>{team}</a>
          </td>
          <td class="wide">{model || <span class="muted">None</span>}</td>
          <td class="end">{good}</td>
          <td class="end">{bad}</td>
          <td class="end">{Math.round((100 * good) / (good + bad))}%</td>
        </tr>
      ))}
    </Table>
  );
}

function Row({ conversation, event, answer, scope, longest }: Listed & { longest: number }) {
  return (
    <tr>
      <td class="muted">
        <When time={event.at} />
      </td>
      <td>
        <bdi>{event.by}</bdi>
      </td>
      <td>
        <Pill of={event.rating === "good" ? "verified" : "failed"}>
          {capitalised(event.rating)}
        </Pill>
      </td>
      <td class="wraps" title={event.comment}>
        <p class="rating-comment" dir="auto">
          {reveal(event.comment)}
        </p>
      </td>
      <td class="wide" title={answer}>
        <a href={link("conversation", { id: conversation.id, run: event.run })} dir="auto">
          {answer}
        </a>
        <br />
        <small>
          {event.team}, run {event.run} of <bdi>{conversation.title}</bdi>
        </small>
      </td>
      <td class="end">
        {event.comment && <ProposeNote text={event.comment} {...{ scope, longest }} />}
      </td>
    </tr>
  );
}

type Proposal = { text: string; scope: string | null; longest: number };

function ProposeNote({ text, scope, longest }: Proposal) {
  const save = async (entered: Entered) => {
    const note = { scope: entered.text("scope"), text: entered.text("text") };
    go("notes", { text: (await post<{ id: string }>("notes", note)).id });
  };
  return (
    <Ask label="Make a note" title="Make a note from this comment" submit="Save" onSubmit={save}>
      <p>Reword it so that it makes sense by itself. It becomes your note, for every team.</p>
      <Words {...{ text, longest }} />
      <Scope own={scope} />
    </Ask>
  );
}

/** The note stays where the comment was made, unless the operator chooses otherwise. */
function Scope({ own }: { own: string | null }) {
  const [scope, setScope] = useState(own ?? "");
  return (
    <>
      <Field label="For">
        {(id) => (
          <select id={id} name="scope" required onChange={(it) => setScope(it.currentTarget.value)}>
            <option value={own ?? ""}>
              {own ? `${place(own)}, where the conversation began` : "Choose"}
            </option>
            <option value="everywhere">Everywhere, except sites</option>
          </select>
        )}
      </Field>
      {scope === "everywhere" && (
        <p class="caution" role="alert">
          The comment may have been made in private. Runs in every channel and direct message will
          be given these words, and can repeat them to anyone.
        </p>
      )}
    </>
  );
}
