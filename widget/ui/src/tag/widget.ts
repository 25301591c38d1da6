/** One element's widget. It shows the bubble by itself, and fetches the chat once it is wanted. */
import { retried } from "../conversation/retries";
import type { App } from "../embed/app";
import { coversThePage, Frame } from "./frame";
import { Memory } from "./memory";
import { floats, type Look, type Options } from "./options";
import { SILENCE_MS, succeeded } from "./requests";

/** The chat's files, the entry first. The build puts them here. */
declare const APP: string[];

/** Where a site's routes are, and what this browser remembers of it. */
export type Site = { address: string; memory: Memory };

export class Widget {
  #options: Options = {};
  #site?: Site;
  #look?: Look;
  #loading?: Promise<App>;
  #app?: App;
  #chat: "absent" | "unavailable" | "ready" = "absent";
  #open?: boolean;
  /** Only the visitor or the page moves the focus. Reopening after a reload must not. */
  #movesFocus = false;
  #unread = false;
  readonly #root: ShadowRoot;
  readonly #frame: Frame;

  constructor(
    private readonly host: HTMLElement,
    private readonly server: string,
  ) {
    this.#root = host.attachShadow({ mode: "open" });
    this.#frame = new Frame(
      this.#root,
      (open) => this.show(open),
      () => this.#load(),
    );
  }

  /** With no options, the element has left the page. */
  configure(options: Options = {}): void {
    const isAnotherSite = options.site !== this.#options.site;
    this.#options = options;
    if (isAnotherSite) this.#visit(options.site);
    this.#update();
  }

  show(open: boolean): void {
    if (open === this.#open) return;
    this.#open = open;
    this.#movesFocus = true;
    this.#unread = false;
    this.#site?.memory.keep({ open });
    this.tell(open ? "open" : "close");
    this.#update();
  }

  /** The chat, for a page that calls on it. It rejects if its files cannot be had just now. */
  async app(): Promise<App> {
    this.#loading ??= this.#fetchApp().catch((error) => {
      this.#loading = undefined;
      throw error;
    });
    return this.#loading;
  }

  /** Puts the mark on a closed bubble. */
  markUnread(): void {
    this.#unread = !this.#open;
    this.#draw();
  }

  tell(name: string, detail?: object): void {
    this.host.dispatchEvent(new CustomEvent(`threadcrew-${name}`, { detail, bubbles: true }));
  }

  /** The chat has been rendered, so there is something to open and to focus. */
  rendered(): void {
    this.#chat = "ready";
    this.#draw();
  }

  #visit(name?: string): void {
    this.#site = this.#look = undefined;
    if (!name) return;
    const address = `${this.server}widget/${encodeURIComponent(name)}/`;
    const site = { address, memory: new Memory(`threadcrew:${address}`) };
    this.#site = site;
    this.#open ??= !!site.memory.recall().open && !coversThePage();
    const ask = async () => {
      const signal = AbortSignal.timeout(SILENCE_MS);
      const look = await succeeded(fetch(`${address}look`, { signal, credentials: "omit" }));
      return look.json();
    };
    retried(ask, (error, tries) => {
      if (site !== this.#site) throw error;
      if (tries > 1) return;
      console.error(`Threadcrew cannot show the site "${name}". ${error.message}`);
      this.tell("error", { message: error.message });
    }).then(
      (look) => {
        if (site === this.#site) this.#look = look;
        this.#update();
      },
      () => undefined,
    );
  }

  get #isShown(): boolean {
    return !!this.#site && (!!this.#open || !floats(this.#options));
  }

  /** A minimised chat that waits for its result should say when it comes. */
  get #needsChat(): boolean {
    return this.#isShown || !!this.#site?.memory.expectsNews;
  }

  #update(): void {
    if (this.#needsChat) this.#load();
    this.#app?.configure(this.#site, this.#merged(), !!this.#look, this.#isShown);
    this.#draw();
  }

  #load(): void {
    if (this.#loading) return;
    retried(
      () => this.app(),
      (error) => {
        this.#chat = "unavailable";
        this.#draw();
        if (!this.#needsChat) throw error;
      },
    ).catch(() => undefined);
  }

  async #fetchApp(): Promise<App> {
    const files = APP.map((file) => this.server + file);
    // A browser never asks again for a module that failed, so they go into its cache first.
    await Promise.all(files.map(async (file) => (await succeeded(fetch(file))).blob()));
    const [{ App }] = await Promise.all(files.map((file) => import(file)));
    const app: App = new App(this, this.#root, this.#frame.stage);
    this.#app = app;
    this.#update();
    return app;
  }

  #merged(): Options {
    const look = { ...this.#look, ...this.#options };
    return { ...look, lang: look.lang || document.documentElement.lang || navigator.language };
  }

  #draw(): void {
    if (!this.#look) {
      this.#frame.hide();
      return;
    }
    const [open, chat] = [!!this.#open, this.#chat];
    this.#frame.show(this.#merged(), { open, chat, unread: this.#unread });
    if (this.#movesFocus && (!open || chat === "ready")) {
      this.#movesFocus = false;
      this.#frame.focus();
    }
  }
}
