/** Folds events into what is on screen. Pure, so a reload arrives at the same picture. */
import type { Delta, Event, Place, Purpose } from "../server/events";

export type Entry = {
  event: Event;
  settled?: Event<"approval_settled">;
  given?: Event<"input_given">;
  /** For a message: the code that the card after it shows, and that it therefore leaves out. */
  codeOnCard?: string[];
  /** For a request: an agent's message has put the question already. */
  askedInMessage?: boolean;
  /** For an outcome: its answer, unless that is on screen already. */
  unseenAnswer?: string;
};

export type Timeline = {
  seq: number;
  entries: Entry[];
  running: boolean;
  queuedFor?: Place;
  activity?: string;
  draft?: { turn: number; author: string; text: string };
};

export const EMPTY: Timeline = { seq: 0, entries: [], running: false };

const DOING: Record<Purpose, string> = {
  speak: "is writing",
  explain: "is reading the result",
  select: "is choosing who speaks next",
  summarise: "is summarising",
  judge: "is reviewing",
};

export function fold(timeline: Timeline, event: Event | Delta): Timeline {
  if (event.type === "delta") return withDelta(timeline, event);
  if (event.seq <= timeline.seq) return timeline;
  const queuedFor = isFromPerson(event) ? timeline.queuedFor : undefined;
  return { ...timeline, seq: event.seq, queuedFor, ...changes(timeline, event) };
}

/** The card or request that the run is waiting on. */
export function waitingOn({ entries, running }: Timeline): Event | undefined {
  if (!running) return undefined;
  const last = entries.findLast(({ event }) => event.type.endsWith("_requested"));
  return last?.settled || last?.given ? undefined : last?.event;
}

export function isWorking(timeline: Timeline): boolean {
  return timeline.running && !waitingOn(timeline);
}

function withDelta(timeline: Timeline, { turn, offset, text }: Delta): Timeline {
  const { draft } = timeline;
  if (draft?.turn !== turn) return timeline;
  const kept = [...draft.text].slice(0, offset).join("");
  return { ...timeline, draft: { ...draft, text: kept + text } };
}

function changes({ entries }: Timeline, event: Event): Partial<Timeline> {
  const idle = { activity: undefined, draft: undefined };
  switch (event.type) {
    case "run_started":
      return { running: true };
    case "queued":
      return { ...idle, queuedFor: event.waiting_for };
    case "turn_started":
      return {
        activity: `${event.agent} ${DOING[event.purpose]}`,
        draft: { turn: event.seq, author: event.agent, text: "" },
      };
    case "turn_finished":
      return idle;
    case "execution_started":
      return { activity: "Running in the sandbox" };
    case "check_started":
      return { activity: `Checking: ${event.name}` };
    case "tool_started":
      return { activity: `Calling ${event.name}` };
    case "execution_finished":
    case "check_finished":
    case "tool_finished":
      return { ...idle, entries: [...entries, { event }] };
    case "message":
    case "notice":
    case "files_written":
    case "team_entered":
    case "team_left":
      return { entries: [...entries, { event }] };
    case "input_requested": {
      const said = entries.findLast((entry) => isFromAgent(entry.event))?.event;
      const askedInMessage = said?.type === "message" && said.text.endsWith(event.text);
      return { ...idle, entries: [...entries, { event, askedInMessage }] };
    }
    case "approval_requested":
      return { ...idle, entries: [...movingCodeToCard(entries, event), { event }] };
    case "approval_settled": {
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
      const outcome = { event, unseenAnswer: unseenAnswer(entries, event) };
      return { ...idle, running: false, entries: [...entries, outcome] };
    }
    default:
      return {};
  }
}

function isFromPerson(event: Event): boolean {
  return event.type === "message" && event.role === "user";
}

function isFromAgent(event: Event): boolean {
  return event.type === "message" && event.role === "agent";
}

function amendLast(entries: Entry[], fits: (event: Event) => boolean, change: Partial<Entry>) {
  const last = entries.findLast(({ event }) => fits(event));
  return entries.map((entry) => (entry === last ? { ...entry, ...change } : entry));
}

function movingCodeToCard(entries: Entry[], card: Event<"approval_requested">): Entry[] {
  if (!card.proposal || card.replaces) return entries;
  const isProposer = (each: Event) =>
    each.type === "message" && each.run === card.run && each.author === card.author;
  return amendLast(entries, isProposer, {
    codeOnCard: card.proposal.files.map(({ code }) => code),
  });
}

function unseenAnswer(entries: Entry[], { answer, run }: Event<"run_finished">) {
  const shows = ({ event }: Entry) =>
    event.run === run &&
    ((event.type === "message" && event.text.includes(answer.trim())) ||
      (event.type === "execution_finished" && event.stdout.includes(answer.trim())));
  return entries.some(shows) ? undefined : answer;
}
