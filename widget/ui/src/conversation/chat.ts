import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Client } from "../server/client";
import type { File } from "../server/events";
import type { Memory } from "../server/memory";
import { type Connection, Follower } from "./follower";
import { EMPTY, type Timeline } from "./timeline";

export type Decision =
  | { decision: "approve"; code?: string; path?: string; rest_of_run?: boolean }
  | { decision: "deny"; reason?: string };

/** The visitor's current conversation, and everything that they can do in it. */
export class Chat {
  onChange = () => {};
  private follower?: Follower;
  private unsent?: { text: string; key: string };

  constructor(
    private readonly client: Client,
    private readonly memory: Memory,
  ) {}

  get timeline(): Timeline {
    return this.follower?.timeline ?? EMPTY;
  }

  /** Undefined until there is a conversation. */
  get connection(): Connection | undefined {
    return this.follower?.connection;
  }

  resume(): void {
    const { conversation } = this.memory.recall();
    if (conversation && !this.follower) this.open(conversation);
  }

  async say(text: string): Promise<void> {
    // A retry reuses its key, so a message whose answer was lost is not posted twice.
    if (this.unsent?.text !== text) {
      this.unsent = { text, key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
    }
    if (this.follower && this.connection !== "gone") await this.act("messages", this.unsent);
    else this.open((await this.client.post<{ id: string }>("conversations", this.unsent)).id);
    this.unsent = undefined;
  }

  decide(approvalId: string, decision: Decision): Promise<void> {
    return this.act(`approvals/${approvalId}`, decision);
  }

  answer(requestId: string, choice: string, text?: string): Promise<void> {
    return this.act(`inputs/${requestId}`, { choice, text });
  }

  stop(): Promise<void> {
    return this.act("stop");
  }

  /** Stops the run first, since nobody could see it or stop it afterwards. */
  async startOver(): Promise<void> {
    if (this.timeline.running && this.connection !== "gone") await this.stop();
    this.open(undefined);
  }

  file({ sha256 }: File): Promise<Blob> {
    return this.client.blob(`${this.follower?.path}/files/${sha256}`);
  }

  private open(conversation: string | undefined): void {
    this.memory.keep({ conversation });
    this.follower?.close();
    this.follower = conversation
      ? new Follower(this.client, `conversations/${conversation}`, () => this.onChange())
      : undefined;
    this.onChange();
  }

  private async act(path: string, body?: object): Promise<void> {
    try {
      await this.client.post(`${this.follower?.path}/${path}`, body);
    } finally {
      this.follower?.refresh();
    }
  }
}

export const ChatContext = createContext<Chat>(undefined as never);
export const useChat = () => useContext(ChatContext);
