import { ReactFlowProvider } from "@xyflow/react";
import { useEffect, useLayoutEffect, useMemo, useState } from "preact/hooks";
import { Button } from "../../cards/parts";
import type { Failure } from "../../conversation/actions";
import { Problem } from "../../conversation/parts";
import { addStyles } from "../../styles/sheet";
import { get, post, useResource, withQuery } from "../api";
import { useTimeline } from "../conversation";
import { Glyph, type GlyphName } from "../Glyph";
import { Ask, Empty, type Entered, Input, Page, Pill, Tabs } from "../parts";
import { adjust, link } from "../route";
import { type Message, Talk } from "../Talk";
import { activePiece } from "./activity";
import { Canvas, linkId } from "./Canvas";
import { drawable, textOf } from "./document";
import * as gestures from "./draft";
import styles from "./editor.css";
import { type Apply, LinkInspector, PieceInspector, type Suggestions } from "./Inspector";
import { Palette } from "./Palette";
import { Source } from "./Source";
import { useHistory } from "./useHistory";
import { byPiece, useVerdict } from "./useVerdict";
import { type Version, Versions } from "./Versions";

addStyles(styles);

const VIEWS = ["Canvas", "YAML"] as const;
const PANELS = ["Edit", "Test run", "Versions"] as const;
const UNCONNECTED = "Some pieces are not connected. Connect or remove them first.";

type Stored = { name?: string; yaml: string; origin: string; versions: Version[] };

const BLANK: Stored = { yaml: "name: new-team\nparticipants: []\n", origin: "New", versions: [] };
const fetched = (name?: string) => (name ? get<Stored>(withQuery("team", { name })) : BLANK);

/** Unsaved work, by team. It outlasts a visit to another page, and a reload asks first. */
const unsaved = new Map<string | undefined, { stored: Stored; draft: gestures.Draft }>();
addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());

function draftOf({ name, yaml, versions: [current] }: Stored): gestures.Draft {
  return { yaml, loose: {}, moved: current?.layout ?? {}, showsOutput: name !== undefined };
}

const placesOf = ({ moved }: gestures.Draft) =>
  Object.entries(moved)
    .map(([id, { x, y }]) => `${id} ${Math.round(x)} ${Math.round(y)}`)
    .sort()
    .join();

/** `trial` is the test run's conversation. It is in the address, so Back and a reload find it. */
export function Editor({ name, trial }: { name?: string; trial?: string }) {
  const [opened, setOpened] = useState<{ stored: Stored; key: number }>();
  const [failure, setFailure] = useState<Failure>();
  useEffect(() => {
    if (opened && opened.stored.name === name) return;
    let isCurrent = true;
    setOpened(undefined);
    Promise.resolve(unsaved.get(name)?.stored ?? fetched(name)).then(
      (stored) => isCurrent && setOpened({ stored, key: Date.now() }),
      setFailure,
    );
    return () => {
      isCurrent = false;
    };
  }, [name]);
  if (!opened) return <Page title={name ?? "Team"} failure={failure} />;
  const onStored = (stored: Stored) => {
    setOpened({ ...opened, stored });
    adjust({ name: stored.name });
  };
  return <Workbench key={opened.key} stored={opened.stored} {...{ trial, onStored }} />;
}

type Props = { stored: Stored; trial?: string; onStored: (stored: Stored) => void };

function Workbench({ stored, trial, onStored }: Props) {
  const { now: draft, ...history } = useHistory(unsaved.get(stored.name)?.draft ?? draftOf(stored));
  const [view, setView] = useState<(typeof VIEWS)[number]>("Canvas");
  const [panel, setPanel] = useState<(typeof PANELS)[number]>(trial ? "Test run" : "Edit");
  const [selected, setSelected] = useState<string>();
  const [refusal, setRefusal] = useState<Failure>();
  const [framing, setFraming] = useState(0);
  const trialId = trial && encodeURIComponent(trial);
  const { timeline } = useTimeline(trialId);
  const suggestions = useResource<Suggestions>("team/suggestions").data;

  const team = useMemo(() => drawable(draft.yaml), [draft.yaml]);
  const { pieces, links } = useMemo(() => gestures.pictureOf(draft), [draft]);
  const verdict = useVerdict(draft.yaml);
  const isBlank = team !== undefined && !pieces.some(({ id }) => id.startsWith("participants"));
  const problems = useMemo(
    () => (isBlank ? {} : byPiece(verdict, pieces)),
    [isBlank, verdict, pieces],
  );
  const hasLoose = Object.keys(draft.loose).length > 0;
  const isChanged =
    draft.yaml !== stored.yaml || hasLoose || placesOf(draft) !== placesOf(draftOf(stored));
  const selectedLink = links.find((_, index) => linkId(index) === selected);
  const selectedPiece = pieces.find(({ id }) => id === selected) ?? pieces[0];

  useLayoutEffect(() => {
    if (isChanged) unsaved.set(stored.name, { stored, draft });
    else unsaved.delete(stored.name);
  }, [isChanged, stored, draft]);

  const apply: Apply = (gesture, streak) => {
    try {
      history.change(gesture(draft), streak);
      setRefusal(undefined);
      if (!streak) setSelected(undefined);
    } catch (error) {
      if (!(error instanceof gestures.Refusal)) throw error;
      setRefusal(error);
    }
  };
  const reframe = () => setFraming(framing + 1);
  const select = (id?: string) => {
    setSelected(id);
    if (id && !timeline.running) setPanel("Edit");
  };
  const add = (yaml: string) => {
    const [next, id] = gestures.attached(gestures.dropped(draft, yaml), gestures.looseId(draft));
    apply(() => ({ ...next, moved: Object.keys(next.loose).length ? next.moved : {} }));
    select(id);
    reframe();
  };
  const tidy = () => {
    const kept = Object.entries(draft.moved).filter(([id]) => gestures.isLoose(id));
    apply((it) => ({ ...it, moved: Object.fromEntries(kept) }));
    reframe();
  };

  useLayoutEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      if ((event.target as Element).closest("input, textarea, select, dialog")) return;
      const key = event.key.toLowerCase();
      if ((event.ctrlKey || event.metaKey) && (key === "z" || key === "y")) {
        event.preventDefault();
        (event.shiftKey || key === "y" ? history.redo : history.undo)?.();
      } else if ((key === "delete" || key === "backspace") && selected && view === "Canvas") {
        apply((it) =>
          selectedLink ? gestures.unlinked(it, selectedLink) : gestures.removed(it, selected),
        );
      }
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  });

  const name = team ? textOf(team.name) : (stored.name ?? "");
  const save = async ({ text }: Entered) => {
    if (hasLoose) throw new Error(UNCONNECTED);
    const base = { name: stored.name, number: stored.versions[0]?.number ?? 0 };
    const body = { yaml: draft.yaml, layout: draft.moved, note: text("note"), base };
    const saved = await post<Stored>("team", body);
    unsaved.delete(stored.name);
    onStored(saved);
  };
  const reload = async () => {
    const latest = await fetched(stored.name);
    apply(() => draftOf(latest));
    onStored(latest);
    reframe();
  };
  const send = async (message: Message) => {
    if (trial && timeline.running) return post(`conversations/${trialId}/messages`, message);
    if (hasLoose) throw new Error(UNCONNECTED);
    const { id } = await post<{ id: string }>("team/trials", { ...message, yaml: draft.yaml });
    adjust({ trial: id });
  };

  const about = (
    <>
      <Pill of="stopped">{stored.origin}</Pill>
      {isChanged && <Pill of="waiting">Not saved</Pill>}
    </>
  );
  const tools = (
    <>
      <Tool label="Undo" glyph="undo" onClick={history.undo} />
      <Tool label="Redo" glyph="redo" onClick={history.redo} />
      <Tool label="Tidy the layout" glyph="tidy" onClick={view === "Canvas" ? tidy : undefined} />
      <Tabs label="View" tabs={VIEWS} open={view} onOpen={setView} />
      {isChanged && (
        <Ask label="Discard" title="Discard your changes?" submit="Discard" onSubmit={reload}>
          <p>The team is loaded as it is stored now. Undo brings your changes back.</p>
        </Ask>
      )}
      <Ask label="Save" kind="primary" title={`Save ${name}`} submit="Save version" onSubmit={save}>
        <p>New runs use it at once, on every platform. Runs under way keep their own version.</p>
        <Input label="What changed" name="note" hint="Optional." />
      </Ask>
    </>
  );
  return (
    <Page title={name || "Team"} {...{ about, tools }} fills>
      <div class="workbench">
        {view === "Canvas" && team && <Palette pieces={pieces} onAdd={add} />}
        <div class="stage">
          {view === "YAML" ? (
            <Source
              yaml={draft.yaml}
              mistakes={verdict.mistakes}
              onInput={(yaml) => apply((it) => ({ ...it, yaml }), "yaml")}
            />
          ) : team ? (
            <ReactFlowProvider>
              <Canvas
                {...{ pieces, links, problems, selected, framing }}
                active={activePiece(timeline, pieces)}
                onSelect={select}
                onMove={(id, to) =>
                  history.change({ ...draft, moved: { ...draft.moved, [id]: to } })
                }
                onDrop={(yaml, at) => {
                  apply((it) => gestures.dropped(it, yaml, at));
                  select(gestures.looseId(draft));
                }}
                onConnect={(from, to) => apply((it) => gestures.connected(it, from, to))}
              />
            </ReactFlowProvider>
          ) : (
            <Undrawable
              plain={verdict.yaml === draft.yaml ? verdict.plain : null}
              onRewrite={(yaml) => apply((it) => ({ ...it, yaml }))}
            />
          )}
          {view === "Canvas" && isBlank && (
            <p class="prompt">Drag an agent here, then join the dot under Task to it.</p>
          )}
          <div class="mistakes">
            <Problem failure={refusal} />
            {(view === "YAML" || !team) &&
              verdict.mistakes.map(({ line, text }) => (
                <Problem key={line + text} failure={{ message: `Line ${line}: ${text}` }} />
              ))}
          </div>
        </div>
        <aside aria-label="Side panel">
          <Tabs label="Panel" tabs={PANELS} open={panel} onOpen={setPanel} />
          {panel === "Edit" && team && selectedLink && (
            <LinkInspector {...{ draft, apply }} link={selectedLink} />
          )}
          {panel === "Edit" && team && !selectedLink && selectedPiece && (
            <PieceInspector
              key={selectedPiece.id}
              {...{ draft, pieces, apply }}
              piece={selectedPiece}
              suggestions={suggestions ?? { models: [], teams: [] }}
            />
          )}
          <div class="trial" hidden={panel !== "Test run"}>
            {trial ? (
              <a href={link("conversation", { id: trial })}>Open the trace</a>
            ) : (
              <p class="muted">
                Give the team a task, as it is on the canvas. It uses the real model and sandbox.
              </p>
            )}
            <Talk id={trialId} timeline={timeline} placeholder="A task to try" onSend={send} />
          </div>
          {panel === "Versions" && <Versions {...stored} hasEdits={isChanged} onChange={reload} />}
        </aside>
      </div>
    </Page>
  );
}

type ToolProps = { label: string; glyph: GlyphName; onClick?: () => void };

function Tool({ label, glyph, onClick }: ToolProps) {
  return (
    <button
      type="button"
      class="quiet tool"
      aria-label={label}
      title={label}
      disabled={!onClick}
      onClick={onClick}
    >
      <Glyph name={glyph} />
    </button>
  );
}

function Undrawable({
  plain,
  onRewrite,
}: {
  plain?: string | null;
  onRewrite: (it: string) => void;
}) {
  return (
    <Empty title="The canvas cannot draw this YAML">
      {plain ? (
        <>
          It uses anchors or other spellings. The plain form is the same team, without comments.
          <Button onClick={() => onRewrite(plain)}>Rewrite it in the plain form</Button>
        </>
      ) : (
        "Mend it in the YAML view, or undo."
      )}
    </Empty>
  );
}
