/** The chat, which the tag fetches once it is wanted. It joins a site's look and its visitor. */
import { render } from "preact";
import { ActionsContext } from "../conversation/actions";
import type { Event } from "../conversation/events";
import { retried } from "../conversation/retries";
import { addStyles, sheet } from "../styles/sheet";
import { floats, type Options } from "../tag/options";
import type { Site, Widget } from "../tag/widget";
import { loadWords, type Words, WordsContext } from "../words/words";
import { Chat } from "./chat";
import { Client } from "./client";
import styles from "./embed.css";
import { Panel } from "./Panel";

addStyles(styles);

export class App {
  #site?: Site;
  #look: Options = {};
  #isShown = false;
  #chat?: Chat;
  /** Missing until the site's look and its language have come. */
  #words?: Words;
  #frame = 0;
  /** A page that renews its token must not take the focus from someone who is typing. */
  #wasTyping = false;

  constructor(
    private readonly widget: Widget,
    root: ShadowRoot,
    private readonly stage: HTMLElement,
  ) {
    root.adoptedStyleSheets = [sheet, ...root.adoptedStyleSheets];
  }

  async configure(site: Site | undefined, look: Options, hasLook: boolean, isShown: boolean) {
    const isAnother = site !== this.#site || look.token !== this.#look.token;
    [this.#site, this.#look, this.#isShown] = [site, look, isShown];
    if (isAnother) this.#connect();
    if (this.#chat) this.#chat.team = look.team ?? this.#chat.team;
    if (this.#chat) this.#chat.contact = look.contact;
    this.#noteReplies();
    if (hasLook) await this.#translate();
    else this.#words = undefined;
  }

  async send(text: string): Promise<void> {
    await this.#chat?.say(text);
  }

  async startOver(): Promise<void> {
    await this.#chat?.resume();
    this.#chat?.open(undefined);
  }

  readonly #translate = async (): Promise<void> => {
    const look = this.#look;
    const words = await loadWords(look.lang ?? "", look.texts, this.#translate);
    if (this.#look !== look) return;
    this.#words = words;
    this.#render();
  };

  #connect(): void {
    this.#chat?.close();
    this.#chat = undefined;
    // Nothing that the last user typed or attached may stay on screen for the next.
    this.#wasTyping ||= !!this.stage.querySelector(".composer textarea:focus");
    render(null, this.stage);
    if (!this.#site) return;
    const { address, memory } = this.#site;
    const client = new Client(address, memory, this.#look.token, () => {
      if (this.#chat !== chat) return;
      this.#connect();
      this.#render();
    });
    const chat = new Chat(client, memory, this.#hear);
    [chat.team, chat.contact] = [this.#look.team, this.#look.contact];
    this.#chat = chat;
    if (!memory.expectsNews) return;
    const giveUpIfGone = (error: Error) => {
      if (this.#chat !== chat) throw error;
    };
    retried(() => chat.resume(), giveUpIfGone).catch(() => undefined);
  }

  readonly #hear = (news: Event[]): void => {
    for (const event of news) {
      if (event.type === "message" || event.type === "handoff_message") {
        const role = event.role === "visitor" ? "user" : event.role;
        this.widget.tell("message", { role, author: event.author, text: event.text });
      } else if (event.type === "run_finished") {
        this.widget.tell("finish", { outcome: event.outcome, answer: event.answer });
      }
      if (/(approval|input)_requested|run_finished|handoff_missed/.test(event.type))
        this.widget.markUnread();
    }
    this.#noteReplies();
    // At most one render a frame, however fast tokens come.
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => this.#render());
  };

  #noteReplies(): void {
    if (this.#chat?.hasUnreadReply(this.#isShown)) this.widget.markUnread();
  }

  #render(): void {
    const [chat, look, words] = [this.#chat, this.#look, this.#words];
    if (!chat || !words) return;
    const isFirst = !this.stage.firstChild;
    const minimise = floats(look) ? () => this.widget.show(false) : undefined;
    render(
      <WordsContext.Provider value={words}>
        <ActionsContext.Provider value={chat}>
          <Panel chat={chat} look={look} active={this.#isShown} onMinimise={minimise} />
        </ActionsContext.Provider>
      </WordsContext.Provider>,
      this.stage,
    );
    if (isFirst) this.widget.rendered();
    if (this.#wasTyping) this.stage.querySelector<HTMLElement>(".composer textarea")?.focus();
    this.#wasTyping = false;
  }
}
