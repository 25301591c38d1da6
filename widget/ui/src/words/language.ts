export type Texts = Record<string, string>;

export const isRightToLeft = (lang: string) => /^(ar|fa|he|ur)\b/.test(lang);

/** The language without its region, by which translations are named. */
export const baseOf = (lang: string) => lang.replace(/-.*/, "");

/** `Intl` throws on a malformed tag, and pages do carry `lang="en_US"`. */
export function canonical(tag: string): string {
  try {
    return new Intl.Locale(tag.replace("_", "-")).baseName;
  } catch {
    return "en";
  }
}
