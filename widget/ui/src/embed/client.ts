import type { Delta, Event } from "../conversation/events";
import { timezoneHeader } from "../conversation/timezone";
import type { Memory } from "../tag/memory";
import type { Token } from "../tag/options";
import { RequestFailed, SILENCE_MS, succeeded, UNREACHABLE } from "../tag/requests";

export const SIGNED_OUT = "Your sign-in has expired. Sign in again to go on.";

export type OnProgress = (share: number) => void;

export type Session = {
  token?: string;
  /** Stands for a signed-in user. */
  user?: string;
  teams: { name: string; description: string | null }[];
  handoff?: boolean;
  upload_bytes: number;
  upload_files: number;
};

type Init = RequestInit & { onProgress?: OnProgress };

/** Talks to one site's routes as one visitor. The token travels only in a header. */
export class Client {
  #session?: Promise<Session>;
  #jwt?: string;
  /** A client speaks for one user, whoever the page's token comes to name. */
  #first?: Session;

  constructor(
    private readonly address: string,
    private readonly memory: Memory,
    private readonly token: Token | undefined,
    private readonly onAnotherUser: () => void,
  ) {}

  /** Once a page: takes the host's token, renews the remembered one, or gets a new visitor's. */
  signIn(): Promise<Session> {
    this.#session ??= this.#openSession().catch((error) => {
      this.#session = undefined;
      throw error;
    });
    return this.#session;
  }

  async get<Answer>(path: string): Promise<Answer> {
    return (await this.#request(path, { signal: AbortSignal.timeout(SILENCE_MS) })).json();
  }

  async post<Answer>(path: string, body: object, onProgress?: OnProgress): Promise<Answer> {
    const response = await this.#request(path, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(SILENCE_MS),
      onProgress,
    });
    return response.json();
  }

  async blob(path: string): Promise<Blob> {
    return (await this.#request(path, {})).blob();
  }

  /** Server-sent events, in the batches they arrive in. `EventSource` cannot send a header. */
  async *stream(path: string, connection: AbortController): AsyncGenerator<(Event | Delta)[]> {
    const watch = () => setTimeout(() => connection.abort(), SILENCE_MS);
    let watchdog = watch();
    let unfinished = "";
    try {
      const headers = { Accept: "text/event-stream" };
      const { body } = await this.#request(path, { headers, signal: connection.signal });
      const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
      for (let chunk = await reader?.read(); chunk?.value; chunk = await reader?.read()) {
        clearTimeout(watchdog);
        watchdog = watch();
        // Our server puts each event on one line.
        const lines = (unfinished + chunk.value).split("\n");
        unfinished = lines.pop() ?? "";
        yield lines.flatMap((line) => (line.startsWith("data:") ? JSON.parse(line.slice(5)) : []));
      }
    } catch (error) {
      if (!connection.signal.aborted) throw error;
    } finally {
      clearTimeout(watchdog);
      connection.abort();
    }
  }

  async #openSession(): Promise<Session> {
    const wasSignedIn = !!this.#first?.user;
    const signedOut = new RequestFailed(SIGNED_OUT, 401);
    const jwt = await this.#hostsToken();
    if (wasSignedIn && !jwt) throw signedOut;
    const before = jwt || this.memory.recall().token;
    const init = { method: "POST", signal: AbortSignal.timeout(SILENCE_MS) };
    const response = await this.#send("session", init, before).catch((error: RequestFailed) => {
      throw wasSignedIn && error.status === 401 ? signedOut : error;
    });
    const session: Session = await response.json();
    this.#first ??= session;
    if (session.user !== this.#first.user) {
      if (session.user) this.onAnotherUser();
      throw signedOut;
    }
    // Only now, or a request that is under way could go out as somebody else.
    this.#jwt = jwt;
    // Another tab may have become a visitor meanwhile, and then both are that one.
    if (session.token && before === this.#bearer()) this.memory.keep({ token: session.token });
    return session;
  }

  async #hostsToken(): Promise<string | undefined> {
    try {
      return typeof this.token === "function" ? await this.token() : this.token;
    } catch (error) {
      console.error("Threadcrew could not get a token from the page's function.", error);
      throw new RequestFailed(UNREACHABLE);
    }
  }

  #bearer(): string | undefined {
    return this.#jwt || this.memory.recall().token;
  }

  async #request(path: string, init: Init): Promise<Response> {
    await this.signIn();
    try {
      return await this.#send(path, init, this.#bearer());
    } catch (error) {
      if ((error as RequestFailed).status !== 401) throw error;
      this.#session = undefined;
      await this.signIn();
      return this.#send(path, init, this.#bearer());
    }
  }

  async #send(path: string, init: Init, token?: string): Promise<Response> {
    const signed = token && { Authorization: `Bearer ${token}`, ...timezoneHeader() };
    const headers = { ...init.headers, ...signed };
    const transport = init.onProgress ? upload : fetch;
    return succeeded(transport(this.address + path, { ...init, headers, credentials: "omit" }));
  }
}

/** `fetch` cannot report how much it has sent. */
function upload(url: string, { headers = {}, body, onProgress }: Init): Promise<Response> {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", url);
    for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
    request.upload.onprogress = ({ loaded, total }) => onProgress?.(loaded / total);
    request.onload = () => resolve(new Response(request.response, { status: request.status }));
    request.onerror = reject;
    request.send(body as string);
  });
}
