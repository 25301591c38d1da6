/** Every text is written in English where it is used, and that is its key in a translation. */
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { imported } from "../conversation/retries";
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

const translations = new Map<string, Promise<Texts | undefined>>();

/** English stands in for a language that has no texts, and until `onLate` for one that fails. */
export async function loadWords(wanted: string, own: Texts | undefined, onLate: () => void) {
  const lang = canonical(wanted);
  const shipped = await translation(baseOf(lang), onLate);
  const isSpoken = shipped || own || lang.startsWith("en");
  return words(isSpoken ? lang : "en", { ...shipped, ...own });
}

function translation(name: string, onLate: () => void): Promise<Texts | undefined> | undefined {
  const load = TRANSLATIONS[name];
  if (load && !translations.has(name)) {
    const firstTry = new Promise<Texts | undefined>((resolve) => {
      void imported(load, () => resolve(undefined)).then(({ default: texts }) => {
        translations.set(name, Promise.resolve(texts));
        resolve(texts);
        onLate();
      });
    });
    translations.set(name, firstTry);
  }
  return translations.get(name);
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
