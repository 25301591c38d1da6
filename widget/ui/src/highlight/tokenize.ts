/** A part of its own, fetched when the first code appears. */
import Prism from "prismjs/components/prism-core";
import "prismjs/components/prism-bash";
import "prismjs/components/prism-clike";
import "prismjs/components/prism-javascript";
import "prismjs/components/prism-json";
import "prismjs/components/prism-python";
import "prismjs/components/prism-sql";
import "prismjs/components/prism-yaml";

export type Span = { kind: string; text: string };

export function tokenize(code: string, language: string): Span[] {
  const grammar = Prism.languages[language];
  if (typeof grammar !== "object") return [{ kind: "", text: code }];
  return flatten(Prism.tokenize(code, grammar), "");
}

function flatten(tokens: Prism.TokenStream, kind: string): Span[] {
  if (typeof tokens === "string") return [{ kind, text: tokens }];
  if (Array.isArray(tokens)) return tokens.flatMap((token) => flatten(token, kind));
  const [alias] = [tokens.alias].flat();
  return flatten(tokens.content, alias ?? tokens.type);
}
