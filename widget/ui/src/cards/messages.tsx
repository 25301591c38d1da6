import type { Event } from "../server/events";
import { blocksOf, Markdown } from "../text/Markdown";
import { Files } from "./Files";

export function PersonMessage({ event }: { event: Event<"message"> }) {
  return (
    <article class="person" aria-label={event.actor === "you" ? "You" : event.author}>
      {event.actor !== "you" && <small>{event.author}</small>}
      <p class="verbatim" dir="auto">
        {event.text}
      </p>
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
      <Markdown blocks={blocksOf(text, codeOnCard)} />
    </article>
  );
}

/** The same name always gets the same colour. */
function hueOf(name: string): number {
  return [...name].reduce((hue, letter) => (hue * 31 + letter.charCodeAt(0)) % 360, 0);
}
