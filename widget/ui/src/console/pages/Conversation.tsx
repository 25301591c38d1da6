import { useEffect, useRef } from "preact/hooks";
import { API, may, post, remove, useResource } from "../api";
import { type Summary, useTimeline } from "../conversation";
import { exactly, platformOf } from "../format";
import { Ask, Page, Pill } from "../parts";
import { adjust, go, link, type Route } from "../route";
import { Talk } from "../Talk";
import { SaveAsRecipe } from "./Recipes";
import { SaveAsTask } from "./SaveAsTask";
import { Trace, type TraceOfRun } from "./Trace";

const SETTLE_MS = 200;

export function Conversation({ query }: Pick<Route, "query">) {
  const id = encodeURIComponent(query.id ?? "");
  const { timeline, failure } = useTimeline(id);
  const path = `traces/${id}/${Number(query.run) || "latest"}`;
  const { data, reload, ...read } = useResource<{ conversation: Summary; trace: TraceOfRun }>(path);
  useEffect(() => {
    const timer = timeline.seq ? setTimeout(reload, SETTLE_MS) : undefined;
    return () => clearTimeout(timer);
  }, [timeline.seq, reload]);
  // An address may name a run, but one that begins while the page is open takes its place.
  const runs = data?.conversation.runs;
  const runsSeen = useRef(runs);
  useEffect(() => {
    if (runsSeen.current && runs !== runsSeen.current) adjust({ run: null });
    runsSeen.current = runs;
  }, [runs]);
  if (!data) return <Page title="Conversation" failure={failure ?? read.failure} />;
  const { conversation, trace } = data;
  const about = (
    <>
      {timeline.handoff ? <Pill of="waiting">With staff</Pill> : <Pill of={conversation.status} />}
      {conversation.is_private && <Pill of="stopped">Private</Pill>}
      <a href={link("conversations", { person: conversation.owner })}>{conversation.owner_name}</a>
      <span>{platformOf(conversation.owner)}</span>
      <a href={link("conversations", { team: conversation.team })}>{conversation.team}</a>
      <span>{exactly(conversation.created_at)}</span>
    </>
  );
  const tools = (
    <>
      {trace.may_be_a_recipe && may("approve") && (
        <SaveAsRecipe
          conversation={conversation.id}
          run={trace.run}
          repairs={timeline.started?.recipe?.name}
        />
      )}
      {may("build") && <SaveAsTask id={id} run={trace.run} />}
      <a class="button" href={`${API}${path}/markdown`} download>
        Export Markdown
      </a>
      <a class="button" href={`${API}${path}/json`} download>
        Export JSON
      </a>
      {may("admin") && (
        <Ask
          label="Delete"
          title="Delete this conversation?"
          submit="Delete for good"
          isGrave
          onSubmit={() => remove(`conversations/${id}`).then(() => go("conversations"))}
        >
          <p>Its messages, files, traces and decisions go with it. A run under way ends.</p>
        </Ask>
      )}
    </>
  );
  return (
    <Page title={conversation.title} {...{ about, tools }} failure={failure ?? read.failure} fills>
      <div class="halves">
        <Talk
          {...{ id, timeline }}
          placeholder="Write in this conversation"
          onSend={(message) => post(`conversations/${id}/messages`, message)}
        />
        <Trace key={trace.run} {...{ id, trace }}>
          {conversation.runs > 1 && (
            <select
              aria-label="Run"
              value={trace.run}
              onChange={(event) => adjust({ run: event.currentTarget.value })}
            >
              {Array.from({ length: conversation.runs }, (_, index) => (
                <option key={index} value={index + 1}>
                  Run {index + 1} of {conversation.runs}
                </option>
              ))}
            </select>
          )}
        </Trace>
      </div>
    </Page>
  );
}
