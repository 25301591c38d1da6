import { useEffect, useMemo, useState } from "preact/hooks";
import { address } from "../server/address";
import type { Span, tokenize } from "./tokenize";

/** Longer code is shown plain, because a grammar's patterns can take quadratic time. */
const MAX_HIGHLIGHTED_CHARACTERS = 30_000;

let highlighter: { tokenize: typeof tokenize } | undefined;

/** The code in coloured spans, or in one plain span until the highlighter has arrived. */
export function useSpans(code: string, language: string): Span[] {
  const [loaded, setLoaded] = useState(highlighter);
  useEffect(() => {
    import(address("widget-highlight.js")).then(
      (module) => {
        highlighter = module;
        setLoaded(highlighter);
      },
      (error) => console.warn("Threadcrew shows code without colours.", error),
    );
  }, []);
  return useMemo(
    () =>
      loaded && code.length <= MAX_HIGHLIGHTED_CHARACTERS
        ? loaded.tokenize(code, language.toLowerCase())
        : [{ kind: "", text: code }],
    [loaded, code, language],
  );
}
