import type { Section } from "./discussions";
import type { Entry } from "./timeline";

/**
 * Joins each stretch of finished steps into one section. A card that waits or runs stays out of
 * it, and so does a run's only program, whose output is what the reader came for.
 */
export function withStepsFolded(sections: Section[]): Section[] {
  const programs = new Map<number, number>();
  for (const { event } of sections.flatMap(({ entries }) => entries).filter(isProgram)) {
    programs.set(event.run, (programs.get(event.run) ?? 0) + 1);
  }
  const isStep = (entry: Entry) =>
    entry.event.type === "action_finished" ||
    (!!entry.result && (programs.get(entry.event.run) ?? 0) > 1);

  const folded: Section[] = [];
  let open: Section | undefined;
  for (const section of sections) {
    const [entry] = section.entries;
    if (!entry || section.speakers || !(isStep(entry) || isAside(entry))) {
      open = undefined;
      folded.push(section);
    } else if (!isStep(entry)) {
      folded.push(section);
    } else if (open) {
      const between = folded.splice(folded.lastIndexOf(open) + 1);
      open.entries.push(...between.flatMap(({ entries }) => entries), entry);
      open.steps?.push(entry);
    } else {
      open = { entries: [entry], steps: [entry] };
      folded.push(open);
    }
  }
  return folded;
}

export function isProgram({ event, settled }: Entry): boolean {
  return event.type === "approval_requested" && !!event.step && settled?.decision === "approve";
}

/** It folds only if another step follows it. */
function isAside({ event, forPerson, unasked, settled }: Entry): boolean {
  if (event.type === "message") return event.role === "agent" && !forPerson;
  if (event.type === "tool_finished") return !!unasked && !event.files.length;
  return settled?.decision === "superseded";
}
