/** Markdown becomes elements from a fixed list. Nothing in it is ever parsed as HTML. */
import type { Token } from "markdown-it";
import { type ComponentChild, h } from "preact";
import { useMemo } from "preact/hooks";
import { Code } from "./Code";
import { isSafeLink, parse } from "./parser";
import { withoutLooseEnds } from "./unfinished";

const MAX_DEPTH = 40;

type Props = { text: string; isUnfinished?: boolean; codeShownElsewhere?: string[] };

export function Markdown({ text, isUnfinished, codeShownElsewhere }: Props) {
  const content = useMemo(() => {
    const isShown = (part: string) =>
      codeShownElsewhere?.some((code) => asLines(code).includes(asLines(part)));
    if (isShown(text)) return null;
    const tokens = parse(isUnfinished ? withoutLooseEnds(text) : text);
    return nested(tokens.filter(({ type, content }) => type !== "fence" || !isShown(content)));
  }, [text, isUnfinished, codeShownElsewhere]);
  return (
    <div class="markdown" dir="auto">
      {content}
    </div>
  );
}

/** Anything but a web or mail address stays text. */
export function link(href: string, children: ComponentChild[]): ComponentChild {
  if (!isSafeLink(href)) return children;
  const rel = "noopener noreferrer nofollow";
  return h("a", { href, title: href, target: "_blank", rel }, children);
}

/** Padded, so that only whole lines match. */
function asLines(text: string): string {
  return `\n${text.trim()}\n`;
}

/** The parser gives a flat list, in which tokens open and close. */
function nested(tokens: Token[]): ComponentChild[] {
  const top: ComponentChild[] = [];
  const open: { token: Token; children: ComponentChild[] }[] = [];
  const add = (...parts: ComponentChild[]) => (open.at(-1)?.children ?? top).push(parts);
  for (const token of tokens) {
    if (token.nesting === 1) open.push({ token, children: [] });
    else if (token.nesting === 0) add(leaf(token));
    else {
      const closed = open.pop();
      if (closed && open.length < MAX_DEPTH) add(element(closed.token, closed.children));
      else add(closed?.children.flat());
    }
  }
  return top;
}

function leaf({ type, content, info, children }: Token): ComponentChild {
  switch (type) {
    case "inline":
      return nested(children ?? []);
    case "fence":
    case "code_block":
      return (
        content.trim() && <Code language={/[\w+#-]*/.exec(info.trim())?.[0] ?? ""} code={content} />
      );
    case "code_inline":
      return <code>{content}</code>;
    case "image":
      return <em>[image: {content}]</em>;
    case "softbreak":
    case "hardbreak":
      return <br />;
    case "hr":
      return <hr />;
    default:
      return content;
  }
}

function element(token: Token, children: ComponentChild[]): ComponentChild {
  switch (token.type) {
    case "link_open":
      return link(`${token.attrGet("href")}`, children);
    // Under the chat's own h2. Models skip levels, which screen readers mind.
    case "heading_open":
      return <h3>{children}</h3>;
    case "ordered_list_open":
      return <ol start={Number(token.attrGet("start") ?? 1)}>{children}</ol>;
    case "table_open":
      return h("div", { class: "table", tabIndex: 0 }, <table>{children}</table>);
    default:
      return token.hidden ? children : h(token.tag, null, children);
  }
}
