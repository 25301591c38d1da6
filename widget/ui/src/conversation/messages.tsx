import type { ComponentChildren } from "preact";
import { Code } from "../text/Code";
import { splitAtFences } from "../text/fences";
import { link, Markdown } from "../text/Markdown";
import { linksTo } from "../text/parser";
import { useWords } from "../words/words";
import type { Links } from "./events";
import { Icon } from "./Icon";
import { Output } from "./parts";

const MAX_SOURCES = 3;

type OwnProps = { event: { text: string }; children: ComponentChildren };

export function OwnMessage({ event, children }: OwnProps) {
  const t = useWords();
  return (
    <article class="person" aria-label={t("You")}>
      {splitAtFences(event.text).map(({ text, language }, position) =>
        language === undefined ? (
          <p key={position} class="verbatim" dir="auto">
            {text.replace(/^\n+/, "").trimEnd()}
          </p>
        ) : (
          <Code key={position} language={language} code={text} />
        ),
      )}
      {children}
    </article>
  );
}

type AgentProps = {
  author: string;
  seat?: number;
  text: string;
  isUnfinished?: boolean;
  codeOnCard?: string[];
  children?: ComponentChildren;
};

export function AgentMessage(props: AgentProps) {
  const { author, seat = 0, text, isUnfinished, codeOnCard, children } = props;
  return (
    <article class="agent" aria-label={author}>
      <div class="author">
        <span class="avatar" style={{ "--seat": `${seat}` }} aria-hidden="true">
          {[...author][0]}
        </span>
        <strong>{author}</strong>
      </div>
      <Markdown text={text} isUnfinished={isUnfinished} codeShownElsewhere={codeOnCard} />
      {children}
    </article>
  );
}

/** A reply or, with no author, a program's output, as it stood when the run was stopped. */
export function CutShort(props: Pick<AgentProps, "author" | "seat" | "text">) {
  const t = useWords();
  return (
    <>
      {props.author ? (
        <AgentMessage {...props} isUnfinished />
      ) : (
        <Output kind="live">{props.text}</Output>
      )}
      <p class="marker">{t("Stopped here")}</p>
    </>
  );
}

/** They come from the search itself, so they are there whether or not the model repeats them. */
export function RelatedLinks({ links, unless }: { links: Links; unless: string }) {
  const t = useWords();
  const { sources, contact } = links;
  if (sources.some(({ url }) => linksTo(unless, url))) return null;
  const offered = sources.length || !contact ? sources : [{ title: t("Contact us"), url: contact }];
  return (
    <div class="related">
      {sources.length > 0 && <small>{t("Related pages")}</small>}
      {offered.slice(0, MAX_SOURCES).map(({ title, url }) =>
        link(url, [
          <Icon key="icon" name={sources.length ? "page" : "chat"} />,
          <span key="title" dir="auto">
            {title}
          </span>,
        ]),
      )}
    </div>
  );
}
