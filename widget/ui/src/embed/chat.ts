import type { Actions, Decision } from "../conversation/actions";
import type { Event, Rating, File as StoredFile } from "../conversation/events";
import { EMPTY, type Timeline } from "../conversation/timeline";
import type { Memory } from "../tag/memory";
import type { Client, OnProgress, Session } from "./client";
import { type Connection, Follower } from "./follower";

export type Past = { id: string; title: string; at: string };

/** One visitor's current conversation, and everything that they can do in it. */
export class Chat implements Actions {
  id?: string;
  /** Who takes the next new conversation. By default, the site's first team. */
  team?: string;
  session?: Session;
  #follower?: Follower;
  #unsent?: { text: string; files: File[]; key: string };
  #closed = false;
  /** Tells the visitor's other tabs to look for news. */
  readonly #tabs: BroadcastChannel;

  constructor(
    private readonly client: Client,
    readonly memory: Memory,
    private readonly onChange: (news: Event[]) => void,
  ) {
    this.#tabs = new BroadcastChannel(memory.key);
    this.#tabs.onmessage = () => this.#follower?.refresh();
  }

  get timeline(): Timeline {
    return this.#follower?.timeline ?? EMPTY;
  }

  /** Undefined until there is a conversation. */
  get connection(): Connection | undefined {
    return this.#follower?.connection;
  }

  /** Signs in, and goes back to where this visitor was. */
  async resume(): Promise<void> {
    const session = await this.client.signIn();
    if (this.session) return;
    this.session = session;
    this.open(this.memory.recall().conversations?.[session.user ?? ""]);
  }

  /** With `isNew`, even the first events are news. */
  open(id: string | undefined, isNew = false): void {
    if (this.#closed) return;
    const conversations = { ...this.memory.recall().conversations, [this.session?.user ?? ""]: id };
    this.memory.keep({ conversations, running: false });
    this.id = id;
    this.#follower?.close();
    this.#follower = id ? new Follower(this.client, id, isNew, this.#hear) : undefined;
    this.onChange([]);
  }

  close(): void {
    this.#closed = true;
    this.#follower?.close();
    this.#tabs.close();
  }

  async past(): Promise<Past[]> {
    return (await this.client.get<{ conversations: Past[] }>("conversations")).conversations;
  }

  async say(text: string, files: File[] = [], onProgress?: OnProgress): Promise<void> {
    await this.resume();
    // A retry reuses its key, so a message whose answer was lost is not posted twice.
    const last = this.#unsent;
    const isRetry = last?.text === text && (last.files === files || !(files[0] || last.files[0]));
    const key = isRetry ? last.key : crypto.getRandomValues(new Uint32Array(4)).join("-");
    this.#unsent = { text, files, key };
    const message = { text, key, files: Object.fromEntries(await Promise.all(files.map(encoded))) };
    const watcher = files.length ? onProgress : undefined;
    if (this.id && this.connection !== "gone") {
      await this.#act("messages", message, watcher);
    } else {
      const body = { ...message, team: this.team };
      this.open((await this.client.post<Past>("conversations", body, watcher)).id, true);
    }
    this.#unsent = undefined;
  }

  decide(approvalId: string, decision: Decision): Promise<void> {
    return this.#act(`approvals/${approvalId}`, decision);
  }

  answer(requestId: string, choice: string, text?: string): Promise<void> {
    return this.#act(`inputs/${requestId}`, { choice, text });
  }

  rate(run: number, rating: Rating, comment?: string): Promise<void> {
    return this.#act(`runs/${run}/rating`, { rating, comment });
  }

  stop(): Promise<void> {
    return this.#act("stop", {});
  }

  file({ sha256 }: StoredFile): Promise<Blob> {
    return this.client.blob(`conversations/${this.id}/files/${sha256}`);
  }

  readonly #hear = (news: Event[]): void => {
    const { running } = this.timeline;
    if (news.length || !running) this.memory.keep({ running });
    this.onChange(news);
  };

  async #act(path: string, body: object, onProgress?: OnProgress): Promise<void> {
    try {
      await this.client.post(`conversations/${this.id}/${path}`, body, onProgress);
      if (!this.#closed) this.#tabs.postMessage(null);
    } finally {
      this.#follower?.refresh();
    }
  }
}

function encoded(file: File): Promise<[string, string]> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve([file.name, `${reader.result}`.split("base64,")[1] ?? ""]);
    reader.onerror = () => reject(new Error("A file could not be read. Attach it again."));
    reader.readAsDataURL(file);
  });
}
