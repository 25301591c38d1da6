import { type Timeline, waitingOn } from "../../conversation/timeline";
import { isLoose } from "./draft";
import type { Piece } from "./graph";

/** The id of the piece that a test run has reached. */
export function activePiece(timeline: Timeline, pieces: Piece[]): string | undefined {
  const { step, running, run } = timeline;
  const events = timeline.entries.map(({ event }) => event).filter((event) => event.run === run);
  const member = (name?: string) =>
    pieces.find(({ id, kind, title }) => kind === "member" && title === name && !isLoose(id))?.id;
  if (!run) return undefined;
  if (!running) return "output";

  const entered: string[] = [];
  for (const event of events) {
    if (event.type === "team_entered") entered.push(event.name);
    if (event.type === "team_left") entered.pop();
  }
  if (entered.length) return member(entered[0]);

  const request = waitingOn(timeline)?.event;
  if (request?.type === "input_requested" && /sign_off|feedback/.test(request.kind))
    return "review";
  if (request?.type === "input_requested" && request.kind === "speaker") return "selector";
  if (step?.type === "turn_started") {
    return step.purpose === "select" ? "selector" : member(step.agent);
  }
  if (step?.type === "check_started") {
    // Checks run in the order listed, so those that have just finished say which one this is.
    const done = events.length - 1 - events.findLastIndex(({ type }) => type !== "check_finished");
    if (pieces.some(({ id }) => id === `checks/${done}`)) return `checks/${done}`;
  }
  const authors = events.flatMap((event) => ("author" in event && member(event.author)) || []);
  return authors.at(-1) ?? "task";
}
