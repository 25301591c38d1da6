/** How a hand-off to staff stands, from its events. */
import type { Event } from "./events";

export type HandoffEvent = Extract<Event, { type: `handoff_${string}` }>;

export type Handoff = {
  /** That of its request, by which staff name it. */
  seq: number;
  /** When something last happened in it. */
  at: string;
  takenBy?: string;
  isMissed?: boolean;
  hasAddress?: boolean;
  takesFiles?: boolean;
};

export function isOfHandoff(event: Event): event is HandoffEvent {
  return event.type.startsWith("handoff_");
}

export function foldHandoff(before: Handoff | undefined, event: HandoffEvent): Handoff | undefined {
  const { seq, at } = event;
  if (event.type === "handoff_requested") return { seq, at, takesFiles: event.takes_files };
  if (event.type === "handoff_ended" || !before) return undefined;
  return {
    ...before,
    at,
    takenBy: event.type === "handoff_taken" ? event.by : before.takenBy,
    isMissed: before.isMissed || event.type === "handoff_missed",
    hasAddress: before.hasAddress || event.type === "handoff_address",
  };
}

export function isStaffsReply(event: Event): boolean {
  return event.type === "handoff_message" && event.role === "staff";
}
