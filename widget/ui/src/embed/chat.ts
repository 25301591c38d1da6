import type { Actions, Decision, Failure } from "../conversation/actions";
import type { Event, Rating, File as StoredFile } from "../conversation/events";
import { newKey } from "../conversation/key";
import { isOutage } from "../conversation/retries";
import { EMPTY, isOwnMessage, type Timeline } from "../conversation/timeline";
import type { Memory } from "../tag/memory";
import type { Client, OnProgress, Session } from "./client";
import { StoredDrafts } from "./drafts";
import { type Connection, Follower } from "./follower";
import { AwaitedReplies } from "./replies";

export type Past = { id: string; title: string; at: string };

/** A message that may or may not have arrived. If it did, it stands after that `seq`. */
type Unsent = { text: string; files: File[]; key: string; after: number; failure?: unknown };

/** One visitor's current conversation, and everything that they can do in it. */
export class Chat implements Actions {
  id?: string;
  /** Who takes the next new conversation. By default, the site's first team. */
  team?: string;
  session?: Session;
  contact?: string;
  drafts: StoredDrafts;
  /** The latest thing that went wrong, for as long as it is true. */
  failure?: Failure & { retry?: () => void };
  #follower?: Follower;
  #unsent?: Unsent;
  #closed = false;
  /** Tells the visitor's other tabs to look for news. */
  readonly #tabs: BroadcastChannel;

  constructor(
    private readonly client: Client,
    readonly memory: Memory,
    private readonly onChange: (news: Event[]) => void,
  ) {
    this.drafts = new StoredDrafts(memory);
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
    const typedMeanwhile = this.drafts;
    this.open(this.memory.recall().conversations?.[session.user ?? ""]);
    typedMeanwhile.moveTo(this.drafts);
    void this.#goToAnyReply();
  }

  /** With `isNew`, even the first events are news. */
  open(id: string | undefined, isNew = false): void {
    if (this.#closed) return;
    const conversations = { ...this.memory.recall().conversations, [this.session?.user ?? ""]: id };
    this.memory.keep({ conversations, running: false });
    if (id !== this.id) this.#unsent = undefined;
    this.id = id;
    this.drafts = new StoredDrafts(this.memory, `${this.session?.user ?? ""}/${id ?? ""}`);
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

  /** `route` is for a message that begins a conversation. */
  async say(
    text: string,
    files: File[] = [],
    onProgress?: OnProgress,
    route = "conversations",
  ): Promise<void> {
    await this.resume();
    // A retry reuses its key, so a message whose answer was lost is not posted twice.
    const last = this.#unsent;
    const isRetry = last?.text === text && (last.files === files || !(files[0] || last.files[0]));
    const key = isRetry ? last.key : newKey();
    const unsent: Unsent = { text, files, key, after: isRetry ? last.after : this.timeline.seq };
    this.#unsent = unsent;
    const { drafts } = this;
    const message = { text, key, files: Object.fromEntries(await Promise.all(files.map(encoded))) };
    const watcher = files.length ? onProgress : undefined;
    try {
      if (this.id && this.connection !== "gone") {
        await this.#act("messages", message, watcher);
        drafts.remove(text, files);
      } else {
        const body = { ...message, team: this.team };
        const { id } = await this.client.post<Past>(route, body, watcher);
        drafts.remove(text, files);
        this.open(id, true);
        drafts.moveTo(this.drafts);
      }
      this.#unsent = undefined;
    } catch (error) {
      if (isOutage(error)) unsent.failure = error;
      if (!this.#turnsOutToHaveArrived()) throw error;
    }
  }

  async decide(approvalId: string, decision: Decision): Promise<void> {
    const { drafts } = this;
    await this.#act(`approvals/${approvalId}`, decision);
    drafts.forget(approvalId);
  }

  async answer(requestId: string, choice: string, text?: string): Promise<void> {
    const { drafts } = this;
    await this.#act(`inputs/${requestId}`, { choice, text });
    drafts.forget(requestId);
  }

  async rate(run: number, rating: Rating, comment?: string): Promise<void> {
    const { drafts } = this;
    await this.#act(`runs/${run}/rating`, { rating, comment });
    if (comment) drafts.forget(`run-${run}`);
  }

  /** A conversation that begins this way needs a message: what was typed, or else those words. */
  async callStaff(words: string): Promise<void> {
    if (this.id && this.connection !== "gone") return this.#act("handoff", {});
    const { text, files } = this.drafts;
    return this.say(text.trim() || words, files, undefined, "handoffs");
  }

  cancelHandoff(): Promise<void> {
    return this.#act("handoff/cancel", {});
  }

  async leaveAddress(address: string): Promise<void> {
    const { drafts } = this;
    await this.#act("handoff/address", { address });
    drafts.forget("handoff");
  }

  /** While the chat is in view, every reply counts as read. */
  hasUnreadReply(isInView: boolean): boolean {
    const { id, connection } = this;
    if (id && connection === "gone") this.#replies.forget(id);
    return !!id && connection === "connected" && this.#replies.note(id, this.timeline, isInView);
  }

  stop(): Promise<void> {
    return this.#act("stop", {});
  }

  file({ sha256 }: StoredFile): Promise<Blob> {
    return this.client.blob(`conversations/${this.id}/files/${sha256}`);
  }

  get #replies(): AwaitedReplies {
    return new AwaitedReplies(this.memory, this.session?.user ?? "");
  }

  async #goToAnyReply(): Promise<void> {
    const { id } = this;
    const answered = await this.#replies.elsewhere(this.client, id);
    if (answered && this.id === id && !this.#unsent) this.open(answered);
  }

  readonly #hear = (news: Event[]): void => {
    const { running } = this.timeline;
    if (news.length || !running) this.memory.keep({ running });
    // News shows that the server is back, but a message that never reached it is still unsent.
    const isBack = news.length && !this.#unsent?.failure && this.failure?.retry;
    if (this.#turnsOutToHaveArrived() || isBack) this.failure = undefined;
    this.onChange(news);
  };

  /** Only the answer to the request was lost. The message then leaves the box after all. */
  #turnsOutToHaveArrived(): boolean {
    if (!this.#unsent?.failure) return false;
    const { text, files, after } = this.#unsent;
    const isIt = (event: Event) => isOwnMessage(event) && event.seq > after && event.text === text;
    if (!this.timeline.entries.some(({ event }) => isIt(event))) return false;
    this.#unsent = undefined;
    this.drafts.remove(text, files);
    return true;
  }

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
