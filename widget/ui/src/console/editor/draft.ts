/** A team being edited, and what each gesture on the canvas does to it. All of it is pure. */
import { type Document, isScalar, isSeq, visit, YAMLSeq } from "yaml";
import {
  drawable,
  type Fields,
  fieldsOf,
  listOf,
  type Path,
  parse,
  print,
  setValue,
  textOf,
  type Value,
} from "./document";
import {
  draw,
  endOf,
  type Link,
  membersOf,
  type Piece,
  type Point,
  patternOf,
  SELECTORS,
} from "./graph";

export type Draft = {
  yaml: string;
  /** Pieces on the canvas that are not in the team, each as the YAML of a team with only it. */
  loose: Record<string, string>;
  moved: Record<string, Point>;
  showsOutput: boolean;
};

/** A gesture that means nothing in this team. Its message says what to do instead. */
export class Refusal extends Error {}

export const isLoose = (id: string) => id.startsWith("loose/");
const teamOf = (yaml = ""): Fields => drawable(yaml) ?? {};

export function pictureOf(draft: Draft): { pieces: Piece[]; links: Link[] } {
  const { pieces, links } = draw(teamOf(draft.yaml), draft.showsOutput);
  for (const [id, yaml] of Object.entries(draft.loose)) {
    const [piece] = [...membersOf(teamOf(yaml)), ...endOf(teamOf(yaml), false)];
    if (piece) pieces.push({ ...piece, id });
  }
  return {
    pieces: pieces.map((each) => ({ ...each, at: draft.moved[each.id] ?? each.at })),
    links,
  };
}

/** Changes a draft's YAML while keeping each piece's place on the canvas. */
class Edit {
  readonly document: Document;
  readonly draft: Draft;

  constructor(before: Draft) {
    this.document = parse(before.yaml);
    this.draft = { ...before, loose: { ...before.loose }, moved: { ...before.moved } };
  }

  get team(): Fields {
    return this.document.toJS();
  }

  get result(): Draft {
    return { ...this.draft, yaml: print(this.document) };
  }

  set(key: string, value?: Value): void {
    setValue(this.document, [key], value);
  }

  list(key: string): YAMLSeq {
    const found = this.document.get(key);
    if (isSeq(found) && found.items.length) return found;
    const list = new YAMLSeq();
    this.document.set(key, list);
    return list;
  }

  insert(key: string, index: number, node: unknown, at?: Point): void {
    this.list(key).items.splice(index, 0, node);
    this.#renumber(key, index, 1);
    if (at) this.draft.moved[`${key}/${index}`] = at;
  }

  take(key: string, index: number): unknown {
    const [node] = this.list(key).items.splice(index, 1);
    if (key !== "participants" && !listOf(this.team[key]).length) this.set(key);
    delete this.draft.moved[`${key}/${index}`];
    this.#renumber(key, index, -1);
    return node;
  }

  dropRules(goes: (rule: Fields, index: number) => boolean): void {
    const rules = [...listOf(this.team.rules).map(fieldsOf).entries()];
    for (const [index, rule] of rules.reverse()) if (goes(rule, index)) this.take("rules", index);
    if (!this.team.rules && this.team.speaker_selection === "rules") this.set("speaker_selection");
  }

  #renumber(key: string, from: number, by: number): void {
    const renumbered = Object.entries(this.draft.moved).map(([id, at]) => {
      const [list, index] = id.split("/");
      return [list === key && Number(index) >= from ? `${key}/${Number(index) + by}` : id, at];
    });
    this.draft.moved = Object.fromEntries(renumbered);
  }
}

export function looseId({ loose }: Draft): string {
  return `loose/${Math.max(0, ...Object.keys(loose).map((id) => Number(id.slice(6)))) + 1}`;
}

/** Puts a piece on the canvas, unconnected. An agent gets a name that nobody else has. */
export function dropped(draft: Draft, yaml: string, at?: Point): Draft {
  const [id, document] = [looseId(draft), parse(yaml)];
  const [member] = membersOf(teamOf(yaml));
  const taken = pictureOf(draft).pieces.map(({ title }) => title.toLowerCase());
  for (let n = 2, name = member?.title; name && taken.includes(name.toLowerCase()); n++) {
    name = `${member?.title} ${n}`;
    setValue(document, ["participants", 0, "name"], name);
  }
  const moved = at ? { ...draft.moved, [id]: at } : draft.moved;
  return { ...draft, moved, loose: { ...draft.loose, [id]: print(document) } };
}

/** Makes a loose piece part of the team: an agent at that place in the list, or else last. */
export function attached(draft: Draft, id: string, index?: number): [Draft, string] {
  const edit = new Edit(draft);
  const own = parse(draft.loose[id] ?? "");
  const [key = ""] = Object.keys(own.toJS());
  const [node, at] = [own.get(key, true), draft.moved[id]];
  delete edit.draft.loose[id];
  delete edit.draft.moved[id];
  if (!isSeq(node)) {
    const single = key === "output" ? "output" : "review";
    edit.document.set(key, node);
    if (at) edit.draft.moved[single] = at;
    return [edit.result, single];
  }
  const wasAlone = patternOf(edit.team) === "two_agent";
  const place = index ?? listOf(edit.team[key]).length;
  edit.insert(key, place, node.items[0], at);
  if (wasAlone && membersOf(edit.team).length > 1) edit.set("pattern", "sequential");
  return [edit.result, `${key}/${place}`];
}

const RANK = { task: 0, selector: 1, member: 1, check: 2, review: 3, output: 4 };

/** The target goes next after the source. */
export function connected(draft: Draft, sourceId: string, targetId: string): Draft {
  const { pieces, links } = pictureOf(draft);
  const [source, target] = [sourceId, targetId].map((id) => pieces.find((it) => it.id === id));
  if (!source || !target || source === target) return draft;
  const isDrawn = links.some((link) => link.source === sourceId && link.target === targetId);
  // In a group, the same edge again is a rule, which can then be given a condition.
  if (isDrawn && patternOf(teamOf(draft.yaml)) !== "group") return draft;
  const isToACritic = source.kind === "check" && target.type === "CriticAgent";
  if (RANK[source.kind] > RANK[target.kind] && !isToACritic) {
    throw new Refusal(
      "A run goes from the agents to the checks, a critic, the review and the output. Work that fails or is sent back returns by itself.",
    );
  }
  const isAlike = source.kind === target.kind;
  if (isLoose(sourceId)) {
    const place = isAlike && !isLoose(targetId) ? Number(target.path[1]) : undefined;
    const [next, id] = attached(draft, sourceId, place);
    return isLoose(targetId) ? connected(next, id, targetId) : next;
  }
  const after = isAlike ? Number(source.path[1]) + 1 : undefined;
  if (isLoose(targetId)) {
    return attached(draft, targetId, source.kind === "task" ? 0 : after)[0];
  }
  const edit = new Edit(draft);
  const pattern = patternOf(edit.team);
  const [list = "", from] = [`${target.path[0]}`, Number(target.path[1])];
  const moveTo = (index: number) =>
    edit.insert(
      list,
      index > from ? index - 1 : index,
      edit.take(list, from),
      draft.moved[targetId],
    );
  if (source.kind === "task" && target.kind === "member") {
    if (pattern === "hierarchical") edit.set("admin", target.title);
    else moveTo(0);
  } else if (after === undefined) {
    return draft;
  } else if (target.kind === "check") {
    moveTo(after);
  } else if (pattern === "hierarchical" || SELECTORS[textOf(edit.team.speaker_selection)]) {
    throw new Refusal(
      "In this team the next speaker is chosen during the run. Change its pattern.",
    );
  } else if (pattern !== "group" && from >= after) {
    moveTo(after);
  } else {
    // Only a group can go back to an earlier agent.
    const when = from < after ? "fail" : "always";
    const rule = { after: source.title, when, next: target.title };
    edit.list("rules").add(edit.document.createNode(rule, { flow: true }));
    edit.set("pattern", "group");
    edit.set("speaker_selection", "rules");
  }
  return edit.result;
}

/** Takes a piece out of the team, and leaves it on the canvas. */
export function detached(draft: Draft, id: string): Draft {
  const piece = pictureOf(draft).pieces.find((each) => each.id === id);
  if (!piece || isLoose(id) || piece.kind === "task") return draft;
  if (piece.kind === "selector") return withValue(draft, "task", ["speaker_selection"]);
  const [edit, own] = [new Edit(draft), parse("")];
  const [key, index] = [`${piece.path[0]}`, piece.path[1]];
  if (typeof index === "number") {
    own.set(key, own.createNode([edit.take(key, index)]));
  } else {
    own.set(key, edit.document.get(key, true) ?? own.createNode({ format: "markdown" }));
    edit.set(key);
    delete edit.draft.moved[id];
    if (piece.kind === "output") edit.draft.showsOutput = false;
  }
  if (piece.kind === "member") {
    edit.dropRules(({ after, next }) => after === piece.title || next === piece.title);
    if (edit.team.admin === piece.title) edit.set("admin");
  }
  edit.draft.loose[looseId(draft)] = print(own);
  edit.draft.moved[looseId(draft)] = draft.moved[id] ?? { x: piece.at.x + 280, y: piece.at.y };
  return edit.result;
}

export function removed(draft: Draft, id: string): Draft {
  const next = detached(draft, id);
  const gone = isLoose(id) ? id : looseId(draft);
  const without = <T>(all: Record<string, T>) =>
    Object.fromEntries(Object.entries(all).filter(([key]) => key !== gone));
  return { ...next, loose: without(next.loose), moved: without(next.moved) };
}

export function unlinked(draft: Draft, link: Link): Draft {
  if (link.kind === "return") throw new Refusal("This edge follows from the team's pattern.");
  if (link.kind !== "rule") return detached(draft, link.target);
  const edit = new Edit(draft);
  edit.dropRules((_, index) => index === link.rule);
  return edit.result;
}

/** Sets or clears one of a piece's values, and whatever must change with it. */
export function withValue(draft: Draft, id: string, path: Path, value?: Value): Draft {
  if (isLoose(id)) {
    const own = parse(draft.loose[id] ?? "");
    setValue(own, path, value);
    return { ...draft, loose: { ...draft.loose, [id]: print(own) } };
  }
  const edit = new Edit(draft);
  const nameOf = () => membersOf(edit.team).find((each) => each.id === id)?.title;
  const before = nameOf();
  setValue(edit.document, path, value);
  const after = nameOf();
  if (before && after && before !== after) rename(edit.document, before, after);
  if (path[0] === "pattern" && value !== "group") {
    edit.set("speaker_selection");
    if (value !== "hierarchical") edit.set("admin");
  }
  if (
    /^(pattern|speaker_selection)$/.test(`${path[0]}`) &&
    edit.team.speaker_selection !== "rules"
  ) {
    edit.dropRules(() => true);
  }
  return edit.result;
}

function rename(document: Document, before: string, after: string): void {
  visit(document, {
    Pair(_, { key, value }) {
      if (key?.toString() === "participants") return visit.SKIP;
      const namesOne = /^(admin|after|next|approved_by|said_by)$/.test(`${key}`);
      if (namesOne && isScalar(value) && value.value === before) value.value = after;
      return undefined;
    },
  });
}
