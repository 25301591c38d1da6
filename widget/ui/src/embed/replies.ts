import type { Event } from "../conversation/events";
import { isStaffsReply } from "../conversation/handoff";
import type { Timeline } from "../conversation/timeline";
import type { Memory } from "../tag/memory";
import type { RequestFailed } from "../tag/requests";
import type { Client } from "./client";

/** The conversations in which one user may yet find a reply from staff, and how far they read. */
export class AwaitedReplies {
  constructor(
    private readonly memory: Memory,
    private readonly user: string,
  ) {}

  /** Notes how the conversation on screen stands, and says whether a reply in it is unread. */
  note(id: string, { handoff, entries }: Timeline, isInView: boolean): boolean {
    const latest = entries.findLast(({ event }) => isStaffsReply(event))?.event.seq ?? 0;
    const known = this.#own.find((each) => each.id === id)?.seen;
    const seen = isInView ? latest : (known ?? latest);
    const next = handoff || seen < latest ? seen : undefined;
    if (next !== known) this.#keep(id, next);
    return seen < latest;
  }

  /** One that they have left for another conversation, and in which a reply has since come. */
  async elsewhere(client: Client, current?: string): Promise<string | undefined> {
    for (const { id, seen } of this.#own.filter((each) => each.id !== current)) {
      try {
        const path = `conversations/${id}/events?after=${seen}`;
        const { events } = await client.get<{ events: Event[] }>(path);
        if (events.some(isStaffsReply)) return id;
        const last = events.findLast(({ type }) => type.startsWith("handoff_"));
        if (last?.type === "handoff_ended") this.forget(id);
      } catch (error) {
        if ((error as RequestFailed).status === 404) this.forget(id);
      }
    }
    return undefined;
  }

  forget(id: string): void {
    this.#keep(id, undefined);
  }

  get #own() {
    return (this.memory.recall().awaited ?? []).filter(({ user }) => user === this.user);
  }

  #keep(id: string, seen: number | undefined): void {
    const others = (this.memory.recall().awaited ?? []).filter((each) => each.id !== id);
    const kept = seen === undefined ? [] : [{ user: this.user, id, seen }];
    this.memory.keep({ awaited: [...others, ...kept] });
  }
}
