import { createParser } from "eventsource-parser";
import { address } from "./address";
import type { Delta, Event } from "./events";
import type { Memory } from "./memory";

/** Three missed heartbeats. A dead connection often raises no error of its own. */
const SILENCE_MS = 45_000;
const UNREACHABLE = "Could not reach the server. Check your connection and try again.";

export class RequestFailed extends Error {
  constructor(
    message: string,
    readonly status = 0,
  ) {
    super(message);
  }
}

/** The server gives times in UTC. Only the browser knows the visitor's clock. */
function withLocalReset({ message, retry_at }: { message: string; retry_at?: string }): string {
  if (!retry_at) return message;
  const time = new Date(retry_at).toLocaleString([], {
    weekday: "long",
    hour: "numeric",
    minute: "2-digit",
  });
  return `${message} That is ${time} where you are.`;
}

/** Talks to one site's routes as one visitor. The token travels only in a header. */
export class Client {
  private session?: Promise<void>;

  constructor(
    private readonly site: string,
    private readonly memory: Memory,
  ) {}

  async get<Answer>(path: string): Promise<Answer> {
    return (await this.request(path, { signal: AbortSignal.timeout(SILENCE_MS) })).json();
  }

  async post<Answer>(path: string, body: object = {}): Promise<Answer> {
    const response = await this.request(path, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(SILENCE_MS),
    });
    return response.json();
  }

  async blob(path: string): Promise<Blob> {
    return (await this.request(path, {})).blob();
  }

  /** Server-sent events, in the batches they arrive in. `EventSource` cannot send a header. */
  async *stream(path: string, connection: AbortController): AsyncGenerator<(Event | Delta)[]> {
    const batch: (Event | Delta)[] = [];
    const parser = createParser({ onEvent: ({ data }) => batch.push(JSON.parse(data)) });
    const watch = () => setTimeout(() => connection.abort(), SILENCE_MS);
    let watchdog = watch();
    try {
      const headers = { Accept: "text/event-stream" };
      const { body } = await this.request(path, { headers, signal: connection.signal });
      const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
      for (let chunk = await reader?.read(); chunk?.value; chunk = await reader?.read()) {
        clearTimeout(watchdog);
        watchdog = watch();
        parser.feed(chunk.value);
        yield batch.splice(0);
      }
    } catch (error) {
      if (!connection.signal.aborted) throw error;
    } finally {
      clearTimeout(watchdog);
      connection.abort();
    }
  }

  private async request(path: string, init: RequestInit): Promise<Response> {
    await this.signIn();
    try {
      return await this.send(path, init);
    } catch (error) {
      if (!(error instanceof RequestFailed && error.status === 401)) throw error;
      this.session = undefined;
      await this.signIn();
      return this.send(path, init);
    }
  }

  /** Once a page: renews the remembered token, or gets a new visitor's. */
  private signIn(): Promise<void> {
    this.session ??= this.send("session", { method: "POST" })
      .then(async (response) => this.memory.keep({ token: (await response.json()).token }))
      .catch((error) => {
        this.session = undefined;
        throw error;
      });
    return this.session;
  }

  private async send(path: string, init: RequestInit): Promise<Response> {
    const { token } = this.memory.recall();
    const response = await fetch(address(`widget/${encodeURIComponent(this.site)}/${path}`), {
      ...init,
      headers: { ...init.headers, ...(token && { Authorization: `Bearer ${token}` }) },
      credentials: "omit",
    }).catch(() => {
      throw new RequestFailed(UNREACHABLE);
    });
    if (response.ok) return response;
    // An answer without our error shape came from a proxy, and says nothing about the request.
    const error = (await response.json().catch(() => null))?.error;
    throw error?.message
      ? new RequestFailed(withLocalReset(error), response.status)
      : new RequestFailed(`The server answered ${response.status}. Try again in a moment.`);
  }
}
