import type { Texts } from "../words/language";

/** A JWT from the host's backend, or a way to get a fresh one. */
export type Token = string | (() => string | Promise<string>);

/** What the server says of a site. */
export type Look = {
  heading?: string;
  greeting?: string;
  suggestions?: string[];
  color?: string;
  theme?: "light" | "dark";
  lang?: string;
  contact?: string;
};

/** What the page says, which goes before the site's look. */
export type Options = Look & {
  site?: string;
  mode?: "launcher" | "inline" | "page";
  side?: "left" | "right";
  team?: string;
  token?: Token;
  texts?: Texts;
};

export const floats = ({ mode }: Options) => mode !== "inline" && mode !== "page";
