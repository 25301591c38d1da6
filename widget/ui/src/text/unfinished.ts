/** A reply that is still being written, without the marks that would show and then vanish. */
import { parse } from "./parser";

/** An unclosed mark further back than this was no mark. */
const REACH = 600;
const TABLE_RULE = /^[\s|:-]+$/;

export function withoutLooseEnds(text: string): string {
  const last = parse(text).findLast(({ nesting }) => nesting !== -1);
  if (last?.type === "fence") return text.replace(/\n *(`{1,2}|~{1,2})$/, "");
  const lines = text.split("\n");
  // A lone `-` would make a heading of the line above, until its item has a word.
  if (/^[\s#>*+=_`~|-]*$|^\s*\d+\.?$/.test(lines.at(-1) ?? "")) lines.pop();
  // A table's head is plain text until the whole rule under it has come.
  const rows = lines.length - 1 - lines.findLastIndex((line) => !line.startsWith("|"));
  if (rows === 1 || (rows === 2 && TABLE_RULE.test(lines.at(-1) ?? ""))) lines.length -= rows;
  const line = lines.pop() ?? "";
  return [...lines, line.slice(0, -REACH) + closed(line.slice(-REACH))].join("\n");
}

function closed(line: string): string {
  const isOpen = (text: string, mark: RegExp) => (text.match(mark)?.length ?? 0) % 2 === 1;
  const inCode = isOpen(line, /`/g);
  const text = inCode
    ? `${line}\``.replace(/``$/, "")
    : line
        .replace(/!?\[([^[\]]*)(\](\([^)]*)?)?$/, "$1")
        .replace(/[*~]{1,3}$/, "")
        .trimEnd();
  const prose = text.replace(/`[^`]*`|^\s*\* |\s\*+(?=\s)|(?<=[\w)])(\*(?=[\w(])|\*\*(?=\d))/g, "");
  const italic = isOpen(prose.replaceAll("**", ""), /\*/g) ? "*" : "";
  return text + italic + (isOpen(prose, /\*\*/g) ? "**" : "") + (isOpen(prose, /~~/g) ? "~~" : "");
}
