/** Markdown becomes elements from a fixed list. Nothing in it is ever parsed as HTML. */
import { type ComponentChild, h } from "preact";
import * as smd from "streaming-markdown";

type Node = { token: number; attributes: Record<number, string>; children: (Node | string)[] };

// Every heading is an h3, under the chat's own h2. Models skip levels, which screen readers mind.
const TAGS: Record<number, string> = {
  [smd.PARAGRAPH]: "p",
  [smd.HEADING_1]: "h3",
  [smd.HEADING_2]: "h3",
  [smd.HEADING_3]: "h3",
  [smd.HEADING_4]: "h3",
  [smd.HEADING_5]: "h3",
  [smd.HEADING_6]: "h3",
  [smd.CODE_BLOCK]: "pre",
  [smd.CODE_FENCE]: "pre",
  [smd.EQUATION_BLOCK]: "pre",
  [smd.CODE_INLINE]: "code",
  [smd.EQUATION_INLINE]: "code",
  [smd.ITALIC_AST]: "em",
  [smd.ITALIC_UND]: "em",
  [smd.STRONG_AST]: "strong",
  [smd.STRONG_UND]: "strong",
  [smd.STRIKE]: "s",
  [smd.BLOCKQUOTE]: "blockquote",
  [smd.LINE_BREAK]: "br",
  [smd.RULE]: "hr",
  [smd.LIST_UNORDERED]: "ul",
  [smd.LIST_ITEM]: "li",
  [smd.TABLE_ROW]: "tr",
};

const SAFE_LINK = /^(https?:\/\/|mailto:)/i;

/** The parser keeps 24 levels of nesting, and loses its place in anything deeper. */
const MAX_DEPTH = 22;

// The parser cannot look ahead, so it would take snake_case, 2*3, $HOME and [1, 2] for markup.
const VERBATIM = /(`+[^`\n]*`*|https?:\/\/\S+|\\.|^(?: {4}|\t)(?!\s*(?:[-*+]|\d+\.) ).*)/;
const NOT_MARKUP = /\$|(?<=[^\W_])(?:_+|\*+)(?=[^\W_])|\[(?![^\]\n]{0,500}\]\(|[ x]\] )/;
const TO_ESCAPE = new RegExp(`${VERBATIM.source}|${NOT_MARKUP.source}`, "gm");

export function renderProse(markdown: string): ComponentChild {
  const escaped = markdown.replace(
    TO_ESCAPE,
    (marks, verbatim) => verbatim ?? marks.replace(/./g, "\\$&"),
  );
  try {
    return parse(escaped).children.map((node) => render(node));
  } catch {
    return h("p", { class: "verbatim" }, markdown);
  }
}

/** Anything but a web or mail address stays text. */
export function link(href: string, children: ComponentChild[]): ComponentChild {
  if (!SAFE_LINK.test(href)) return children;
  const rel = "noopener noreferrer nofollow";
  return h("a", { href, title: href, target: "_blank", rel }, children);
}

function parse(markdown: string): Node {
  const root: Node = { token: smd.DOCUMENT, attributes: {}, children: [] };
  const open = [root];
  const innermost = () => open.at(-1) ?? root;
  const parser = smd.parser({
    data: null,
    add_token(_, token) {
      const node = { token, attributes: {}, children: [] };
      innermost().children.push(node);
      if (open.push(node) > MAX_DEPTH) throw new RangeError("Nested too deeply.");
    },
    end_token: () => open.pop(),
    add_text: (_, text) => innermost().children.push(text),
    set_attr(_, name, value) {
      innermost().attributes[name] = value;
    },
  });
  smd.parser_write(parser, markdown);
  smd.parser_end(parser);
  return root;
}

function render(node: Node | string, inHeader = false): ComponentChild {
  if (typeof node === "string") return node;
  const { token, attributes } = node;
  const children = node.children.map((child, index) =>
    render(child, token === smd.TABLE ? index === 0 : inHeader),
  );
  switch (token) {
    case smd.LINK:
    case smd.RAW_URL:
      return link(attributes[smd.HREF] ?? "", children);
    case smd.IMAGE:
      return h("em", null, "[image: ", children, "]");
    case smd.CHECKBOX:
      return smd.CHECKED in attributes ? "☑" : "☐";
    case smd.LIST_ORDERED:
      return h("ol", { start: Number(attributes[smd.START] ?? 1) }, children);
    case smd.TABLE:
      return h(
        "div",
        { class: "table", tabIndex: 0 },
        h("table", null, h("tbody", null, children)),
      );
    case smd.TABLE_CELL:
      return h(inHeader ? "th" : "td", null, children);
    default:
      return h(TAGS[token] ?? "span", null, ...children);
  }
}
