/**
 * A team's YAML is the only record of it. The canvas is drawn from it, and every change on the
 * canvas is an edit to it, so comments and keys that the canvas does not show are kept.
 */
import { type Document, isMap, isScalar, parseDocument, Scalar, visit } from "yaml";

export type Path = (string | number)[];
export type Value = string | Value[] | { [key: string]: Value | undefined };
export type Fields = { [key: string]: Value | undefined };

const TEAM_KEYS = new Set(
  `name description pattern participants admin speaker_selection allow_repeated_speaker rules until
  max_rounds max_iterations timeout budget approval approvers allowed human_input_mode checks
  sandbox output max_steps actions attached_tests skills`.split(/\s+/),
);
const LONGHAND: Record<string, string> = { participants: "type", checks: "command" };

/** Every value stays text, as on the server, where a field decides its own type. */
export const parse = (text: string): Document => parseDocument(text, { schema: "failsafe" });

/** The server reads YAML 1.1, where these end a line, and refuses what looks like a typing slip. */
const ENDS_A_LINE = /[\u0085\u2028\u2029]/;
const NEEDS_QUOTES = /^:|[?\p{Pi}\p{Pf}\p{Cf}\u201a\u201e]|[^\S ]/u;

/** Text that an edit changed gets a style in which the server reads exactly that text. */
export function print(document: Document): string {
  visit(document, {
    Pair(_, pair) {
      if (typeof pair.value === "string") pair.value = new Scalar(pair.value);
    },
    Scalar(_, node) {
      const { value, source } = node;
      if (typeof value !== "string" || value === source) return;
      if (value.includes("\n") && !ENDS_A_LINE.test(value)) node.type = Scalar.BLOCK_LITERAL;
      else if (ENDS_A_LINE.test(value) || NEEDS_QUOTES.test(value)) node.type = Scalar.QUOTE_DOUBLE;
    },
  });
  return document.toString({ lineWidth: 100, flowCollectionPadding: false });
}

export const fieldsOf = (value?: Value): Fields =>
  value && typeof value === "object" && !Array.isArray(value) ? value : {};
export const listOf = (value?: Value): Value[] => (Array.isArray(value) ? value : []);
export const textOf = (value?: Value): string =>
  typeof value === "string" && !/^(null|~)$/i.test(value) ? value : "";

/** Its values, unless it has a slip, or a form that an edit on the canvas could misread. */
export function drawable(text: string): Fields | undefined {
  const document = parse(text);
  let hasAlias = false;
  visit(document, {
    Alias() {
      hasAlias = true;
    },
  });
  if (document.errors.length || hasAlias || !isMap(document.contents)) return undefined;
  const team: Fields = document.toJS();
  const isPlain =
    Object.keys(team).every((key) => TEAM_KEYS.has(key)) &&
    ["participants", "checks", "rules"].every((key) => Array.isArray(team[key] ?? [])) &&
    typeof (team.admin ?? "") === "string";
  return isPlain ? team : undefined;
}

/** A participant or a check, with its shorthand written out. */
export function longhand(list: string, item?: Value): Fields {
  return typeof item === "string" ? { [LONGHAND[list] ?? ""]: item } : fieldsOf(item);
}

export function valueAt(team: Fields, path: Path): Value | undefined {
  return path.reduce<Value | undefined>(
    (value, key, depth) =>
      typeof key === "number"
        ? longhand(`${path[depth - 1]}`, listOf(value)[key])
        : fieldsOf(value)[key],
    team,
  );
}

/** With no value the key goes, and so does a mapping that this leaves empty. */
export function setValue(document: Document, path: Path, value?: Value): void {
  const [list = "", index] = path;
  const item = typeof index === "number" ? document.getIn([list, index], true) : undefined;
  if (isScalar(item)) {
    const written = document.createNode(longhand(`${list}`, `${item.value}`));
    written.commentBefore = [item.commentBefore, item.comment].filter(Boolean).join("\n") || null;
    document.setIn([list, index], written);
  }
  const parent = path.slice(0, -1);
  if (isScalar(document.getIn(parent, true))) document.deleteIn(parent);
  if (value !== undefined) {
    document.setIn(path, typeof value === "string" ? value : document.createNode(value));
  } else if (document.hasIn(path)) {
    document.deleteIn(path);
    const left = document.getIn(parent);
    const isSetting = typeof parent.at(-1) === "string";
    if (isSetting && isMap(left) && !left.items.length) document.deleteIn(parent);
  }
}

/** The first and last line of what is at that path, counted from 1. */
export function linesOf(document: Document, text: string, path: Path): [number, number] {
  const holder = document.getIn(path.slice(0, -1), true);
  const pair = isMap(holder) && holder.items.find(({ key }) => `${key}` === path.at(-1));
  const ranged = (node: unknown) => (node as { range?: number[] } | undefined)?.range;
  const range = ranged(document.getIn(path, true));
  const lineAt = (offset = 0) => text.slice(0, offset).split("\n").length;
  if (!range) return [0, 0];
  return [lineAt((pair ? ranged(pair.key) : range)?.[0]), lineAt((range[1] ?? 1) - 1)];
}
