/** CommonMark with tables and bare links, except where it would lose characters that were meant. */
import MarkdownIt, { type StateInline, type Token } from "markdown-it";

const SAFE_LINK = /^(https?:\/\/|mailto:)/i;
const UNSPACED = /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Hangul}\uff00-\uffef]/u;
const AFTER_AN_ADDRESS = /[\u3001-\u3004\u3008-\u3011\uff01-\uff0f\uff1a-\uff1f،؛؟]|\*\*/;
const MAX_ADDRESS_CHARACTERS = 4000;
/** A Windows path from its first backslash on, or a name such as `__init__.py`. */
const LITERAL =
  /(?<=\b[A-Za-z]:|[%.])\\(?=[\w.$\\])[\p{L}\d_.$\\-]+|\\\\[\w.-]+\\[\p{L}\d_.$\\-]+|(?<=\w)\\[A-Za-z][\p{L}\d_.$\\-]*|__[a-z]+__(?=\.\w|\()/uy;

const markdown = new MarkdownIt({ html: false, linkify: true, maxNesting: 20 });
markdown.validateLink = isSafeLink;
// `main.py` and `README.md` would be links to Paraguay and Moldova.
markdown.linkify.set({ fuzzyLink: false });

// Chinese and Japanese put no space after an address, so their punctuation must end it.
const matchAtStart = markdown.linkify.matchAtStart.bind(markdown.linkify);
markdown.linkify.matchAtStart = (text) =>
  matchAtStart(text.slice(0, MAX_ADDRESS_CHARACTERS).split(AFTER_AN_ADDRESS, 1)[0] ?? "");

markdown.inline.ruler.before("escape", "literal", (state: StateInline, silent: boolean) => {
  LITERAL.lastIndex = state.pos;
  const text = LITERAL.exec(state.src)?.[0].slice(0, state.posMax - state.pos);
  if (!text) return false;
  if (!silent) state.pending += text;
  state.pos += text.length;
  return true;
});

markdown.inline.State = class extends markdown.inline.State {
  override scanDelims(start: number, canSplitWord: boolean) {
    const run = super.scanDelims(start, canSplitWord);
    if (this.src[start] !== "*") return run;
    const [before = " ", after = " "] = [this.src[start - 1], this.src[start + run.length]];
    const isArithmetic = /[\w)]/.test(before) && (run.length > 1 ? /\d/ : /[\w(]/).test(after);
    if (isArithmetic) return { ...run, can_open: false, can_close: false };
    // CommonMark wants a space beside `**北区最高。**`, in scripts that have none.
    if (!UNSPACED.test(before + after)) return run;
    return { ...run, can_open: /\S/.test(after), can_close: /\S/.test(before) };
  }
};

markdown.core.ruler.before("inline", "tasks", ({ tokens }) => {
  for (const [position, token] of tokens.entries()) {
    if (token.type !== "inline" || tokens[position - 2]?.type !== "list_item_open") continue;
    token.content = token.content.replace(/^\[ \] /, "☐ ").replace(/^\[x\] /i, "☑ ");
  }
});

export function isSafeLink(address: string): boolean {
  return SAFE_LINK.test(address);
}

export function parse(text: string): Token[] {
  return markdown.parse(text, {});
}

/** Whether the text has a working link to that page. */
export function linksTo(text: string, page: string): boolean {
  const wanted = markdown.normalizeLink(page);
  return parse(text)
    .flatMap((block) => block.children ?? [])
    .some((token) => `${token.attrGet("href")}#`.startsWith(`${wanted}#`));
}
