import type { Entry } from "./timeline";

/** An entry that stands alone, a stretch of steps, or one in which agents talk among themselves. */
export type Section = { entries: Entry[]; speakers?: string[]; steps?: Entry[] };

export function intoSections(entries: Entry[]): Section[] {
  const stretches: Entry[][] = [];
  let talk: Entry[] | undefined;
  for (const entry of entries) {
    if (!isTalk(entry)) {
      talk = undefined;
      stretches.push([entry]);
    } else if (talk) {
      talk.push(entry);
    } else {
      talk = [entry];
      stretches.push(talk);
    }
  }
  return stretches.flatMap((stretch): Section[] => {
    const authors = stretch.flatMap(({ event }) => (event.type === "message" ? event.author : []));
    const speakers = [...new Set(authors)];
    return speakers.length > 1
      ? [{ entries: stretch, speakers }]
      : stretch.map((entry) => ({ entries: [entry] }));
  });
}

function isTalk({ event, forPerson, unasked }: Entry): boolean {
  if (event.type === "message") return event.role === "agent" && !forPerson;
  return unasked || /^(notice|team_|check_|action_)/.test(event.type);
}
