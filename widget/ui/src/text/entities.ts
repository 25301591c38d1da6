import { characterEntitiesHtml4 } from "character-entities-html4";

/** Stands in for the parser's table of 2,000 named characters, which would double its size. */
const NAMED = new Map(
  Object.entries({ ...characterEntitiesHtml4, apos: "'", check: "✓", lang: "⟨", rang: "⟩" }),
);

/** Any other name stays as it was written. */
export function decodeHTMLStrict(entity: string): string {
  return NAMED.get(entity.slice(1, -1)) ?? entity;
}
