/** Every text is written in English where it is used, and that is its key in a translation. */
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { baseOf, canonical, type Texts } from "./language";

/** Translates a text, and puts the values in place of {0}, {1} and so on. */
export type Words = ((english: string, ...values: (string | number)[]) => string) & {
  lang: string;
};

const TRANSLATIONS: Record<string, () => Promise<{ default: Texts }>> = {
  ar: () => import("./ar.json"),
  de: () => import("./de.json"),
  es: () => import("./es.json"),
  fr: () => import("./fr.json"),
};

/** English stands in for a language that has no texts, or whose texts cannot be fetched. */
export async function loadWords(wanted: string, own?: Texts): Promise<Words> {
  const lang = canonical(wanted);
  const shipped = await TRANSLATIONS[baseOf(lang)]?.().catch(() => undefined);
  const isSpoken = shipped || own || lang.startsWith("en");
  return words(isSpoken ? lang : "en", { ...shipped?.default, ...own });
}

function words(lang: string, texts: Texts): Words {
  const known = new Map(Object.entries(texts));
  const translate = (english: string, ...values: (string | number)[]) =>
    (known.get(english) ?? english).replace(
      /\{(\d)\}/g,
      (mark, index) => values[index]?.toLocaleString(lang) ?? mark,
    );
  return Object.assign(translate, { lang });
}

export const WordsContext = createContext(words("en", {}));
export const useWords = () => useContext(WordsContext);
