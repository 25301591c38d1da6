import type { ComponentChild } from "preact";

/** Controls, direction overrides, zero-width characters and look-alike spaces. */
const INVISIBLE = /((?![\n\t ])[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}])/u;

export function hasInvisible(text: string): boolean {
  return INVISIBLE.test(text);
}

/** Spells out each character that could make code read differently from how it runs. */
export function reveal(text: string): ComponentChild[] {
  return text
    .split(INVISIBLE)
    .map((part, position) =>
      position % 2 ? (
        <mark key={position}>
          U+{part.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}
        </mark>
      ) : (
        part
      ),
    );
}
