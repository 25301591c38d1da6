import { useMemo } from "preact/hooks";
import { onDemand } from "../conversation/onDemand";
import type { Span } from "./tokenize";

/** Longer code is shown plain, because a grammar's patterns can take quadratic time. */
const MAX_HIGHLIGHTED_CHARACTERS = 30_000;

const useHighlighter = onDemand(() => import("./tokenize"));

/** The code in coloured spans, or in one plain span until the highlighter has arrived. */
export function useSpans(code: string, language: string): Span[] {
  const highlighter = useHighlighter();
  return useMemo(
    () =>
      highlighter && code.length <= MAX_HIGHLIGHTED_CHARACTERS
        ? highlighter.tokenize(code, language.toLowerCase())
        : [{ kind: "", text: code }],
    [highlighter, code, language],
  );
}
