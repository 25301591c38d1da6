/** Folds events into what is on screen. Pure, so a reload arrives at the same picture. */
import type { Barred, CodeFile, Delta, Event, Links, Place } from "./events";
import { foldHandoff, type Handoff, isOfHandoff } from "./handoff";
import { isProgram } from "./steps";

export type Entry = {
  event: Event;
  settled?: Event<"approval_settled">;
  given?: Event<"input_given">;
  /** For a card or a request: someone other than the reader must settle it. */
  forStaff?: boolean;
  barred?: Barred | null;
  /** For a step's card: what came of it. */
  result?: Event<"execution_finished">;
  /** For a card: the code on the card before it. */
  previous?: CodeFile[];
  /** For a message: it is the answer, a question or the words above a card, and no discussion. */
  forPerson?: boolean;
  /** For a message, or one cut short: its author's place among those who have spoken, which gives their colour. */
  seat?: number;
  /** For a message: the code that the card after it shows, and that it therefore leaves out. */
  codeOnCard?: string[];
  /** For an answer: what the search of the site's pages found. */
  links?: Links;
  /** For a request: an agent's message has put the question already. */
  askedInMessage?: boolean;
  /** For a tool's result: the call needed nobody's approval. */
  unasked?: boolean;
  /** For an outcome: its answer, unless that is on screen already. */
  unseenAnswer?: string;
  /** For an outcome: the name that the reader goes by in its reason. */
  reader?: string;
  /** For the latest outcome: what the reader asked for. */
  task?: string;
  /** For an outcome: its programs are folded away, so it shows what they made. */
  afterFoldedSteps?: boolean;
  /** For an outcome: the reader's own latest rating of it. */
  rated?: Event<"run_rated">;
};

export type Timeline = {
  seq: number;
  run: number;
  entries: Entry[];
  running: boolean;
  speakers: string[];
  started?: Event<"run_started">;
  handoff?: Handoff;
  queuedFor?: Place;
  /** The slow step that is under way. */
  step?: Event;
  /** A reply being written or, with no author, the end of a running program's output. */
  draft?: { turn: number; author: string; text: string };
  links?: Links;
  unasked?: boolean;
};

export const EMPTY: Timeline = { seq: 0, run: 0, entries: [], running: false, speakers: [] };

export function fold(timeline: Timeline, event: Event | Delta): Timeline {
  if (event.type === "delta") return withDelta(timeline, event);
  if (event.seq <= timeline.seq) return timeline;
  if (event.type === "run_rated") return withRating(timeline, event);
  const queuedFor = isFrom("user", event) ? timeline.queuedFor : undefined;
  return { ...timeline, seq: event.seq, run: event.run, queuedFor, ...changes(timeline, event) };
}

/** The card or request that the run is waiting on. */
export function waitingOn({ entries, running }: Timeline): Entry | undefined {
  if (!running) return undefined;
  const last = entries.findLast(({ event }) => /^(approval|input)_requested/.test(event.type));
  return last?.settled || last?.given ? undefined : last;
}

export function isWorking(timeline: Timeline): boolean {
  return timeline.running && !waitingOn(timeline);
}

export function seatOf({ speakers }: Timeline, author: string): number {
  return [...speakers, author].indexOf(author);
}

function withDelta(timeline: Timeline, { turn, offset, text }: Delta): Timeline {
  const { draft } = timeline;
  if (draft?.turn !== turn) return timeline;
  const kept = [...draft.text].slice(0, offset).join("");
  return { ...timeline, draft: { ...draft, text: kept + text } };
}

/** Its run is over, and need not be the latest. */
function withRating(timeline: Timeline, rated: Event<"run_rated">): Timeline {
  const isItsEnd = (each: Event) => each.type === "run_finished" && each.run === rated.run;
  const { entries } = timeline;
  return {
    ...timeline,
    seq: rated.seq,
    entries: rated.actor === "you" ? amendLast(entries, isItsEnd, { rated }) : entries,
  };
}

function changes(timeline: Timeline, event: Event): Partial<Timeline> {
  const { entries, started, links, unasked } = timeline;
  const barred = started?.barred;
  const idle = { step: undefined, draft: undefined };
  const isSaidInRun = (each: Event) => isFrom("agent", each) && each.run === event.run;
  if (isOfHandoff(event)) {
    return { handoff: foldHandoff(timeline.handoff, event), entries: [...entries, { event }] };
  }
  // The hand-off that follows says it better.
  if (event.type === "action_finished" && event.name === "call_staff" && !event.failed) return {};
  switch (event.type) {
    case "run_started":
      return {
        running: true,
        started: event,
        links: undefined,
        entries: amendLast(entries, (each) => each.type === "run_finished", { task: undefined }),
      };
    case "queued":
      return { ...idle, queuedFor: event.waiting_for };
    case "turn_started":
      return { step: event, draft: { turn: event.seq, author: event.agent, text: "" } };
    case "execution_started":
      return { step: event, draft: { turn: event.seq, author: "", text: "" } };
    case "check_started":
    case "tool_started":
      return { step: event };
    case "turn_finished":
      return idle;
    case "execution_finished": {
      if (!event.step) return { ...idle, entries: [...entries, { event }] };
      const isCard = (each: Event) => each.type === "approval_requested";
      return { ...idle, entries: amendLast(entries, isCard, { result: event }) };
    }
    case "check_finished":
      return { ...idle, entries: [...entries, { event }] };
    case "tool_finished":
      return { ...idle, links: event.links ?? links, entries: [...entries, { event, unasked }] };
    case "message": {
      if (event.actor === "you") {
        return { links: event.links ?? links, entries: [...entries, { event }] };
      }
      const seat = seatOf(timeline, event.author);
      const speakers = [...new Set([...timeline.speakers, event.author])];
      return { speakers, entries: [...entries, { event, seat }] };
    }
    case "files_written":
      // Steps have shown these files already, and the outcome offers them.
      return entries.some((entry) => entry.event.run === event.run && isStep(entry.event))
        ? {}
        : { entries: [...entries, { event }] };
    case "notice":
    case "action_finished":
    case "team_entered":
    case "team_left":
      return { entries: [...entries, { event }] };
    case "input_requested": {
      const said = entries.findLast((entry) => isSaidInRun(entry.event))?.event;
      const askedInMessage = said?.type === "message" && said.text.endsWith(event.text);
      const forStaff =
        (event.kind === "sign_off" && started?.may_sign_off === false) ||
        (event.kind === "interrupted" && started?.may_approve === false);
      const before = amendLast(entries, isSaidInRun, { forPerson: askedInMessage });
      return { ...idle, entries: [...before, { event, askedInMessage, forStaff, barred }] };
    }
    case "approval_requested": {
      const previous = event.step || event.diff ? undefined : lastCode(entries);
      const card = { event, forStaff: started?.may_approve === false, barred, previous };
      return { ...idle, unasked: false, entries: [...movingCodeToCard(entries, event), card] };
    }
    case "approval_settled": {
      const card = entries.at(-1)?.event;
      const isWaived = event.actor === "policy" && event.decision === "approve";
      if (isWaived && card?.type === "approval_requested" && card.tool_call) {
        return { unasked: true, entries: entries.slice(0, -1) };
      }
      const isCard = (each: Event) =>
        each.type === "approval_requested" && each.approval_id === event.approval_id;
      return { entries: amendLast(entries, isCard, { settled: event }) };
    }
    case "input_given": {
      const isRequest = (each: Event) =>
        each.type === "input_requested" && each.request_id === event.request_id;
      return { entries: amendLast(entries, isRequest, { given: event }) };
    }
    case "run_finished": {
      const answer = event.answer.trim();
      const shows = (each: Event) =>
        each.run === event.run &&
        ((each.type === "message" && each.role === "agent" && each.text.includes(answer)) ||
          (each.type === "execution_finished" && each.stdout.includes(answer)));
      const unseenAnswer = entries.some((entry) => shows(entry.event)) ? undefined : answer;
      const before = amendLast(entries, shows, { forPerson: true, links });
      const inRun = entries.filter((entry) => entry.event.run === event.run);
      const asked = inRun.map((entry) => entry.event).find(isOwnMessage);
      const outcome = {
        event,
        unseenAnswer,
        seat: seatOf(timeline, event.unfinished?.author ?? ""),
        reader: asked?.author,
        task: asked?.text,
        afterFoldedSteps: inRun.filter(isProgram).length > 1,
      };
      return { ...idle, running: false, entries: [...before, outcome] };
    }
    default:
      return {};
  }
}

export function isOwnMessage(event: Event): event is Event<"message" | "handoff_message"> {
  return (event.type === "message" || event.type === "handoff_message") && event.actor === "you";
}

function isFrom(role: "user" | "agent", event: Event): boolean {
  return event.type === "message" && event.role === role;
}

function isStep(event: Event): boolean {
  return event.type === "action_finished" || (event.type === "approval_requested" && !!event.step);
}

function amendLast(entries: Entry[], fits: (event: Event) => boolean, change: Partial<Entry>) {
  const last = entries.findLast(({ event }) => fits(event));
  return entries.map((entry) => (entry === last ? { ...entry, ...change } : entry));
}

/** The latest version of each file that this run has proposed comes last. */
function lastCode(entries: Entry[]): CodeFile[] {
  const sinceLastRun = entries.findLastIndex(({ event }) => event.type === "run_finished") + 1;
  return entries
    .slice(sinceLastRun)
    .flatMap(({ event }) => (event.type === "approval_requested" && event.proposal?.files) || []);
}

function movingCodeToCard(entries: Entry[], card: Event<"approval_requested">): Entry[] {
  if (!card.proposal || card.replaces || card.step) return entries;
  const isProposer = (each: Event) =>
    each.type === "message" && each.run === card.run && each.author === card.author;
  const codeOnCard = card.proposal.files.map(({ code }) => code);
  return amendLast(entries, isProposer, { codeOnCard, forPerson: true });
}
