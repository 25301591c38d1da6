/** What the tag loads: the custom element. The rest is fetched when one is put on the page. */
import type { Texts } from "../words/words";
import type { Options, Widget } from "./app";
import type { Token } from "./client";

/** The app's files, the entry first. The build puts them here. */
declare const APP: string[];

const TAG = "threadcrew-chat";
const ATTRIBUTES = "site mode side theme color lang heading greeting team token".split(" ");

// The browser names the tag only while its script first runs.
const script = document.currentScript as HTMLScriptElement;
// Addresses are relative to the script's own, so a path prefix needs no setting.
const server = new URL(".", script.src).href;

type Properties = { token?: Token; texts?: Texts; suggestions?: string[] };

class ThreadcrewChat extends HTMLElement {
  static observedAttributes = ATTRIBUTES;
  readonly #properties: Properties = {};
  readonly #widget = Promise.all(APP.map((file) => import(server + file))).then(
    ([app]): Widget => new app.Widget(this, this.attachShadow({ mode: "open" }), server),
  );

  constructor() {
    super();
    for (const name of ["token", "texts", "suggestions"] as const) {
      const set = (value: never) => {
        this.#properties[name] = value;
        this.#update();
      };
      // The page may have set it before this script arrived.
      set((this as Properties)[name] as never);
      Object.defineProperty(this, name, { get: () => this.#properties[name], set });
    }
  }

  open = async () => (await this.#widget).show(true);
  close = async () => (await this.#widget).show(false);
  send = async (text: string) => (await this.#widget).send(text);
  newConversation = async () => (await this.#widget).startOver();

  connectedCallback() {
    this.#update();
  }

  disconnectedCallback() {
    this.#update();
  }

  attributeChangedCallback() {
    this.#update();
  }

  async #update() {
    const widget = await this.#widget;
    const given = [
      ...ATTRIBUTES.map((name) => [name, this.getAttribute(name)]),
      ...Object.entries(this.#properties),
    ];
    const options = Object.fromEntries(given.filter(([, value]) => value)) as Options;
    widget.configure(this.isConnected ? options : undefined);
  }
}

function place(): void {
  const element = document.createElement(TAG);
  for (const name of ATTRIBUTES) {
    const value = script.dataset[name];
    if (value) element.setAttribute(name, value);
  }
  if (script.dataset.mode === "inline" && document.body.contains(script)) script.after(element);
  else document.body.append(element);
}

if (!customElements.get(TAG)) customElements.define(TAG, ThreadcrewChat);
if (script.dataset.site) {
  if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", place);
  else place();
}
