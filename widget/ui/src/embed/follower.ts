import type { Delta, Event } from "../conversation/events";
import { EMPTY, fold, isWorking, type Timeline } from "../conversation/timeline";
import { RequestFailed } from "../tag/requests";
import type { Client } from "./client";

const WAITING_POLL_MS = 3000;
const IDLE_POLL_MS = 30_000;
/** How long after its last event a hand-off is taken to be a live chat. */
const LIVE_HANDOFF_MS = 15 * 60_000;
const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 8000;

export type Connection = "loading" | "connected" | "lost" | "signed-out" | "gone";

/**
 * Keeps one conversation's timeline up to date, always asking from the last `seq` it has.
 *
 * A browser allows six HTTP/1.1 connections to a host across all its tabs. So a stream is held
 * only while the team works and the tab is in view; otherwise a slow poll is enough.
 */
export class Follower {
  timeline: Timeline = EMPTY;
  connection: Connection = "loading";
  #folded = EMPTY;
  #news: Event[] = [];
  #closed = false;
  #pause = new AbortController();
  #stream = new AbortController();

  constructor(
    private readonly client: Client,
    private readonly id: string,
    /** Until the first load, events are history and not news. */
    private isLoaded: boolean,
    private readonly onChange: (news: Event[]) => void,
  ) {
    document.addEventListener("visibilitychange", this.#interrupt);
    addEventListener("online", this.#interrupt);
    void this.#follow();
  }

  /** Look for news now, not at the next poll. */
  refresh(): void {
    this.#pause.abort();
  }

  close(): void {
    this.#closed = true;
    document.removeEventListener("visibilitychange", this.#interrupt);
    removeEventListener("online", this.#interrupt);
    this.#interrupt();
  }

  readonly #interrupt = () => {
    this.#pause.abort();
    this.#stream.abort();
  };

  async #follow(): Promise<void> {
    let retryMs = FIRST_RETRY_MS;
    while (!this.#closed) {
      this.#pause = new AbortController();
      try {
        await this.#catchUp();
        if (isWorking(this.timeline) && !document.hidden && !this.#closed) await this.#listen();
        else await sleep(pollMs(this.timeline), this.#pause.signal);
        retryMs = FIRST_RETRY_MS;
      } catch (error) {
        const { status } = error as RequestFailed;
        this.#report(status === 404 ? "gone" : status === 401 ? "signed-out" : "lost");
        if (status === 404) return this.close();
        await sleep(retryMs, this.#pause.signal);
        retryMs = Math.min(retryMs * 2, LAST_RETRY_MS);
      }
    }
  }

  async #catchUp(): Promise<void> {
    for (let more = true; more; ) {
      const page = await this.client.get<{ events: Event[]; more: boolean }>(this.#path());
      this.#take(page.events);
      more = page.more;
    }
    this.isLoaded = true;
    if (this.#news.length || this.connection !== "connected") this.#report("connected");
  }

  async #listen(): Promise<void> {
    this.#stream = new AbortController();
    for await (const batch of this.client.stream(this.#path(), this.#stream)) {
      this.#take(batch);
      // A policy may have settled the card in the same write, so catch up before showing it.
      if (!isWorking(this.#folded)) return;
      this.#report("connected");
    }
    if (!this.#stream.signal.aborted) throw new RequestFailed("The server ended the stream.");
  }

  #path(): string {
    return `conversations/${this.id}/events?after=${this.#folded.seq}`;
  }

  #take(events: (Event | Delta)[]): void {
    this.#folded = events.reduce(fold, this.#folded);
    if (this.isLoaded) this.#news.push(...events.filter((event) => event.type !== "delta"));
  }

  #report(connection: Connection): void {
    if (this.#closed) return;
    this.timeline = this.#folded;
    this.connection = connection;
    this.onChange(this.#news.splice(0));
  }
}

function pollMs({ running, handoff }: Timeline): number {
  const isLive = handoff && Date.now() - Date.parse(handoff.at) < LIVE_HANDOFF_MS;
  return running || isLive ? WAITING_POLL_MS : IDLE_POLL_MS;
}

function sleep(ms: number, until: AbortSignal): Promise<unknown> {
  return new Promise((wake) => {
    if (until.aborted) wake(null);
    until.addEventListener("abort", wake);
    setTimeout(wake, ms);
  });
}
