/** What the tag loads on every page: the custom element and its bubble. */
import type { Options } from "./options";
import { Widget } from "./widget";

const TAG = "threadcrew-chat";
const ATTRIBUTES = "site mode side theme color lang heading greeting team token".split(" ");

// The browser names the tag only while its script first runs.
const script = document.currentScript as HTMLScriptElement;
// Addresses are relative to the script's own, so a path prefix needs no setting.
const server = new URL(".", script.src).href;

type Properties = Pick<Options, "token" | "texts" | "suggestions">;

class ThreadcrewChat extends HTMLElement {
  static observedAttributes = ATTRIBUTES;
  readonly #properties: Properties = {};
  /** Awaited, so that all that a page sets in one go is taken together. */
  readonly #widget = Promise.resolve(new Widget(this, server));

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
  send = async (text: string) => {
    await this.open();
    await (await this.#app()).send(text);
  };
  newConversation = async () => (await this.#app()).startOver();

  connectedCallback() {
    this.#update();
  }

  disconnectedCallback() {
    this.#update();
  }

  attributeChangedCallback() {
    this.#update();
  }

  async #app() {
    return (await this.#widget).app();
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
