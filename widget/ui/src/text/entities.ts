/** Stands in for the parser's table of 2,000 named characters, which would double its size. */
const NAMED = new Map(
  Object.entries({ amp: "&", lt: "<", gt: ">", quot: '"', apos: "'", nbsp: "\u00a0" }),
);

/** Any other name stays as it was written. */
export function decodeHTMLStrict(entity: string): string {
  return NAMED.get(entity.slice(1, -1)) ?? entity;
}
