/** One element's widget: it joins the page's options, the site's look and the visitor's chat. */
import { render } from "preact";
import { ActionsContext } from "../conversation/actions";
import type { Event } from "../conversation/events";
import { addStyles, sheet } from "../styles/sheet";
import { isRightToLeft, loadWords, type Texts, type Words, WordsContext } from "../words/words";
import { Chat } from "./chat";
import { Client, type Look, type Token } from "./client";
import styles from "./embed.css";
import { coversThePage, Launcher } from "./Launcher";
import { Memory } from "./memory";
import { Panel } from "./Panel";

export type Options = Look & {
  site?: string;
  mode?: "launcher" | "inline" | "page";
  side?: "left" | "right";
  team?: string;
  token?: Token;
  texts?: Texts;
};

addStyles(styles);

export class Widget {
  #options: Options = {};
  #chat?: Chat;
  #look?: Promise<Look | undefined>;
  #shown?: { look: Options; words: Words };
  #open?: boolean;
  /** Reopening after a reload must not take the focus from the page. */
  #asked = false;
  #unread = false;
  #frame = 0;

  constructor(
    private readonly host: HTMLElement,
    private readonly root: ShadowRoot,
    private readonly server: string,
  ) {
    root.adoptedStyleSheets = [sheet];
    // From outside a shadow root, typing does not look like typing, and would set off shortcuts.
    for (const type of ["keydown", "keypress", "keyup"]) {
      root.addEventListener(type, (event) => event.stopPropagation());
    }
  }

  /** With no options, the element has left the page. */
  async configure(options: Options = {}): Promise<void> {
    const { site, token } = this.#options;
    this.#options = options;
    if (options.site !== site || options.token !== token) this.#connect(options);
    if (this.#chat) this.#chat.team = options.team ?? this.#chat.team;
    const siteLook = await this.#look;
    const look = { ...siteLook, ...options };
    const lang = look.lang || document.documentElement.lang || navigator.language;
    const words = await loadWords(lang, look.texts);
    if (this.#options !== options) return;
    this.#shown = siteLook && { look, words };
    this.#render();
  }

  readonly show = (open: boolean): void => {
    if (open === this.#open) return;
    this.#open = open;
    this.#asked = true;
    this.#unread = false;
    this.#chat?.memory.keep({ open });
    this.#tell(open ? "open" : "close");
    this.#render();
  };

  async send(text: string): Promise<void> {
    this.show(true);
    await this.#chat?.say(text);
  }

  async startOver(): Promise<void> {
    await this.#chat?.resume();
    this.#chat?.open(undefined);
  }

  #connect({ site, token }: Options): void {
    this.#chat?.close();
    this.#chat = this.#look = undefined;
    if (!site) return;
    const address = `${this.server}widget/${encodeURIComponent(site)}/`;
    const memory = new Memory(`threadcrew:${address}`);
    const client = new Client(address, memory, token);
    this.#chat = new Chat(client, memory, this.#hear);
    this.#look = client.look().catch(({ message }) => {
      console.error(`Threadcrew cannot show the site "${site}". ${message}`);
      this.#tell("error", { message });
      return undefined;
    });
    const { open, running } = memory.recall();
    this.#open ??= !!open && !coversThePage();
    // A minimised chat that waits for its result should say when it comes.
    if (running) this.#chat.resume().catch(() => undefined);
  }

  readonly #hear = (news: Event[]): void => {
    for (const event of news) {
      if (event.type === "message") {
        this.#tell("message", { role: event.role, author: event.author, text: event.text });
      } else if (event.type === "run_finished") {
        this.#tell("finish", { outcome: event.outcome, answer: event.answer });
      }
      this.#unread ||= !this.#open && /_requested|run_finished/.test(event.type);
    }
    // At most one render a frame, however fast tokens come.
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => this.#render());
  };

  #tell(name: string, detail?: object): void {
    this.host.dispatchEvent(new CustomEvent(`threadcrew-${name}`, { detail, bubbles: true }));
  }

  #render(): void {
    const chat = this.#chat;
    if (!chat || !this.#shown) {
      render(null, this.root);
      return;
    }
    const { look, words } = this.#shown;
    const { mode, color = "" } = look;
    const floats = mode !== "inline" && mode !== "page";
    const open = !!this.#open;
    render(
      <WordsContext.Provider value={words}>
        <ActionsContext.Provider value={chat}>
          <div
            class={`widget ${floats ? "floating" : mode}`}
            lang={words.lang}
            dir={isRightToLeft(words.lang) ? "rtl" : "ltr"}
            data-theme={look.theme}
            data-side={look.side}
            style={{ "--brand": CSS.supports("color", color) ? color : undefined }}
          >
            {floats ? (
              <Launcher open={open} asked={this.#asked} unread={this.#unread} onShow={this.show}>
                <Panel chat={chat} look={look} active={open} onMinimise={() => this.show(false)} />
              </Launcher>
            ) : (
              <Panel chat={chat} look={look} active />
            )}
          </div>
        </ActionsContext.Provider>
      </WordsContext.Provider>,
      this.root,
    );
  }
}
