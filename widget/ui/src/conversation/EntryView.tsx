import { spending } from "../words/quantities";
import { useWords } from "../words/words";
import { HandoffView } from "./HandoffView";
import { isOfHandoff } from "./handoff";
import { Icon } from "./Icon";
import { AgentMessage, OwnMessage, RelatedLinks } from "./messages";
import { useCards } from "./onDemand";
import { Fold, Output, Problem } from "./parts";
import type { Entry } from "./timeline";

/** Talk is shown from here. Work comes on cards, which a chat that only answers never loads. */
export function EntryView({ entry }: { entry: Entry }) {
  const t = useWords();
  const { event, links } = entry;
  const card = <CardOnDemand entry={entry} />;
  if (isOfHandoff(event)) return <HandoffView event={event} files={card} />;
  switch (event.type) {
    case "message":
      return event.actor === "you" ? (
        <OwnMessage event={event}>{event.files.length > 0 && card}</OwnMessage>
      ) : (
        <AgentMessage {...event} seat={entry.seat} codeOnCard={entry.codeOnCard}>
          {links && <RelatedLinks links={links} unless={event.text} />}
        </AgentMessage>
      );
    case "input_requested":
      if (entry.askedInMessage && !event.choices.length) {
        return entry.given ? null : <p class="marker">{t("Write your answer below")}</p>;
      }
      // The reply follows, and says more than the invitation to write one.
      if (entry.given?.choice !== null) return card;
      return event.kind === "feedback" || entry.askedInMessage ? null : card;
    case "tool_finished": {
      if (!entry.unasked || event.files.length) return card;
      const used = event.failed ? t("{0} failed", event.name) : t("Used {0}", event.name);
      return event.text ? (
        <Fold summary={used}>
          <Output>{event.text}</Output>
        </Fold>
      ) : (
        <p class="notice">
          <Icon name={event.links ? "search" : "info"} />
          {event.links ? t("Searched our pages") : used}
        </p>
      );
    }
    case "run_finished": {
      const { outcome, files, receipt } = event;
      if (event.called_staff && !files.length) return null;
      const hasMore = files.length || event.delivered?.length || receipt.unsupported_figures.length;
      const onlyAnswered = event.reason === "Answered." && !hasMore && !entry.unseenAnswer;
      if (outcome !== "completed" || !onlyAnswered) return card;
      return receipt.tokens === undefined ? null : (
        // biome-ignore lint/a11y/useSemanticElements: a fieldset is for the controls of a form.
        <small role="group" aria-label={t("Outcome")}>
          {t("Completed")} · {spending(t, receipt)}
        </small>
      );
    }
    case "notice":
      return (
        <p class="notice verbatim">
          <Icon name="info" />
          <span dir="auto">{t(event.text)}</span>
        </p>
      );
    case "team_entered":
      return <p class="marker">{t("Team {0} takes over", event.name)}</p>;
    case "team_left":
      return <p class="marker">{t("Team {0} hands back", event.name)}</p>;
    default:
      return card;
  }
}

function CardOnDemand({ entry }: { entry: Entry }) {
  const cards = useCards();
  if (cards === null) {
    return <Problem failure={{ message: "This could not be loaded. Reload the page." }} />;
  }
  return cards ? <cards.CardView entry={entry} /> : null;
}
