import base from "./index.css";

/** For a root to adopt. A constructed sheet needs no `style-src` in a content security policy. */
export const sheet = new CSSStyleSheet();

let rules = "";

/** A part that is loaded later brings its own styles. */
export function addStyles(css: string): void {
  rules += css;
  sheet.replaceSync(rules);
}

addStyles(base);
