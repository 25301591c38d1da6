import type { Event } from "../server/events";
import { Code } from "../text/Code";
import { splitAtFences } from "../text/fences";
import { Markdown } from "../text/Markdown";
import { Files } from "./Files";

export function PersonMessage({ event }: { event: Event<"message"> }) {
  return (
    <article class="person" aria-label={event.actor === "you" ? "You" : event.author}>
      {event.actor !== "you" && <small>{event.author}</small>}
      {splitAtFences(event.text).map(({ text, language }, position) =>
        language === undefined ? (
          <p key={position} class="verbatim" dir="auto">
            {text.replace(/^\n+/, "").trimEnd()}
          </p>
        ) : (
          <Code key={position} language={language} code={text} />
        ),
      )}
      <Files files={event.files} />
    </article>
  );
}

type AgentProps = { author: string; text: string; codeOnCard?: string[]; draft?: boolean };

export function AgentMessage({ author, text, codeOnCard, draft }: AgentProps) {
  return (
    <article class="agent" aria-label={author} aria-busy={draft}>
      <header>
        <span class="avatar" style={{ "--hue": hueOf(author) }} aria-hidden="true">
          {[...author][0]}
        </span>
        <strong>{author}</strong>
      </header>
      <Markdown text={text} codeShownElsewhere={codeOnCard} />
    </article>
  );
}

/** The same name always gets the same colour. */
function hueOf(name: string): number {
  return [...name].reduce((hue, letter) => (hue * 31 + letter.charCodeAt(0)) % 360, 0);
}
