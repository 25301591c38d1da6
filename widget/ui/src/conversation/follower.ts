import { type Client, RequestFailed } from "../server/client";
import type { Delta, Event } from "../server/events";
import { EMPTY, fold, isWorking, type Timeline } from "./timeline";

const POLL_MS = 4000;
const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 8000;

export type Connection = "loading" | "connected" | "lost" | "gone";

/**
 * Keeps one conversation's timeline up to date, always asking from the last `seq` it has.
 *
 * A browser allows six HTTP/1.1 connections to a host across all its tabs. So a stream is held
 * only while the team works and the tab is in view; otherwise a slow poll is enough.
 */
export class Follower {
  timeline: Timeline = EMPTY;
  connection: Connection = "loading";
  private closed = false;
  private pause = new AbortController();
  private stream = new AbortController();

  constructor(
    private readonly client: Client,
    readonly path: string,
    private readonly onChange: () => void,
  ) {
    document.addEventListener("visibilitychange", this.interrupt);
    addEventListener("online", this.interrupt);
    void this.follow();
  }

  /** Look for news now, not at the next poll. */
  refresh(): void {
    this.pause.abort();
  }

  close(): void {
    this.closed = true;
    document.removeEventListener("visibilitychange", this.interrupt);
    removeEventListener("online", this.interrupt);
    this.interrupt();
  }

  private readonly interrupt = () => {
    this.pause.abort();
    this.stream.abort();
  };

  private async follow(): Promise<void> {
    let retryMs = FIRST_RETRY_MS;
    while (!this.closed) {
      this.pause = new AbortController();
      try {
        await this.catchUp();
        if (isWorking(this.timeline) && !document.hidden && !this.closed) await this.listen();
        else await sleep(POLL_MS, this.pause.signal);
        retryMs = FIRST_RETRY_MS;
      } catch (error) {
        const gone = error instanceof RequestFailed && error.status === 404;
        this.update([], gone ? "gone" : "lost");
        if (gone) return this.close();
        await sleep(retryMs, this.pause.signal);
        retryMs = Math.min(retryMs * 2, LAST_RETRY_MS);
      }
    }
  }

  private async catchUp(): Promise<void> {
    for (let more = true; more; ) {
      const page = await this.client.get<{ events: Event[]; more: boolean }>(this.news());
      this.update(page.events, "connected");
      more = page.more;
    }
  }

  private async listen(): Promise<void> {
    this.stream = new AbortController();
    for await (const batch of this.client.stream(this.news(), this.stream)) {
      this.update(batch, "connected");
      if (!isWorking(this.timeline)) return;
    }
    if (!this.stream.signal.aborted) throw new RequestFailed("The server ended the stream.");
  }

  private news(): string {
    return `${this.path}/events?after=${this.timeline.seq}`;
  }

  private update(events: (Event | Delta)[], connection: Connection): void {
    if (this.closed || (!events.length && connection === this.connection)) return;
    this.timeline = events.reduce(fold, this.timeline);
    this.connection = connection;
    this.onChange();
  }
}

function sleep(ms: number, until: AbortSignal): Promise<unknown> {
  return new Promise((wake) => {
    if (until.aborted) wake(null);
    until.addEventListener("abort", wake);
    setTimeout(wake, ms);
  });
}
