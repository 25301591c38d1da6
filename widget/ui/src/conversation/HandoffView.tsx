import type { ComponentChildren } from "preact";
import { Markdown } from "../text/Markdown";
import { soon } from "../words/quantities";
import { useWords, type Words } from "../words/words";
import type { Event } from "./events";
import type { HandoffEvent } from "./handoff";
import { Icon } from "./Icon";
import { OwnMessage } from "./messages";

type Props = { event: HandoffEvent; files: ComponentChildren };

/** The console is sent more of each event than a visitor is, and shows that too. */
export function HandoffView({ event, files }: Props) {
  const t = useWords();
  switch (event.type) {
    case "handoff_requested":
      return (
        <>
          <p class="marker">{t("Staff have been called")}</p>
          {event.reason && <Remark>{event.reason}</Remark>}
        </>
      );
    case "handoff_missed":
      return (
        <Remark>
          {event.opens_at
            ? t("Our staff are away until {0}, your time.", soon(t, event.opens_at))
            : t("Nobody is free just now.")}{" "}
          {t("You can leave. Their reply will wait for you here.")}
        </Remark>
      );
    case "handoff_taken":
      return <p class="marker">{t("{0} has joined", event.by)}</p>;
    case "handoff_address":
      return (
        <Remark>
          {t("Staff have the email address.")} <bdi>{event.address}</bdi>
        </Remark>
      );
    case "handoff_ended":
      return <p class="marker">{ending(t, event)}</p>;
    case "handoff_message":
      return <Message event={event}>{event.files.length > 0 && files}</Message>;
  }
}

function Message(props: { event: Event<"handoff_message">; children: ComponentChildren }) {
  const t = useWords();
  const { author, role, text, actor } = props.event;
  if (actor === "you" && role === "visitor") return <OwnMessage {...props} />;
  return (
    <article class="agent" aria-label={author}>
      <div class="author">
        <span class="avatar" style={{ "--seat": role === "staff" ? "2" : "0" }} aria-hidden="true">
          <Icon name="person" />
        </span>
        <strong dir="auto">{author}</strong>
        {role === "staff" && <small>{t("Staff")}</small>}
      </div>
      <Markdown text={text} />
      {props.children}
    </article>
  );
}

function Remark({ children }: { children: ComponentChildren }) {
  return (
    <p class="notice verbatim">
      <Icon name="info" />
      <span dir="auto">{children}</span>
    </p>
  );
}

function ending(t: Words, { how, by }: Event<"handoff_ended">): string {
  if (how === "closed") return t("{0} closed this request", by);
  return how === "cancelled"
    ? t("The call for staff was cancelled")
    : t("{0} handed back to the assistant", by);
}
