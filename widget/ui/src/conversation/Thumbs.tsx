import { useRef } from "preact/hooks";
import { useWords } from "../words/words";
import { useActions, useAttempt, useDraft } from "./actions";
import type { Event, Rating } from "./events";
import { useCards } from "./onDemand";
import { IconButton, Problem } from "./parts";

type Props = { run: number; rated?: Event<"run_rated"> };

/** A thumb down counts at once, whether or not the reader goes on to say what was wrong. */
export function Thumbs({ run, rated }: Props) {
  const t = useWords();
  const actions = useActions();
  const attempt = useAttempt();
  const [isAsking, setAsking] = useDraft(`run-${run}/asking`, false);
  const row = useRef<HTMLDivElement>(null);
  const close = () => {
    setAsking(false);
    row.current?.querySelector<HTMLElement>(".down")?.focus();
  };
  const give = (rating: Rating, comment?: string) =>
    attempt.run(async () => {
      await actions.rate?.(run, rating, comment);
      if (comment) close();
      else setAsking(rating === "bad");
    });
  if (!actions.rate) return null;
  const thumb = (rating: Rating, label: string, kind: string) => (
    <IconButton
      icon="thumb"
      {...{ label, kind }}
      aria-pressed={rated?.rating === rating}
      onClick={() => give(rating)}
    />
  );
  return (
    <div class="rating">
      <div ref={row}>
        {thumb("good", t("Good answer"), "quiet")}
        {thumb("bad", t("Bad answer"), "quiet down")}
        {rated && !isAsking && <small>{t("Thank you.")}</small>}
      </div>
      {isAsking && (
        <Question
          draft={`run-${run}/comment`}
          busy={attempt.busy}
          onSubmit={(text) => give("bad", text)}
          onCancel={close}
        />
      )}
      <Problem failure={attempt.failure} />
    </div>
  );
}

function Question(props: {
  draft: string;
  busy: boolean;
  onSubmit: (text: string) => void;
  onCancel: () => void;
}) {
  const t = useWords();
  const cards = useCards();
  const words = { label: t("What was wrong?"), submit: t("Send feedback") };
  return cards ? <cards.NoteForm kind="primary" required {...words} {...props} /> : null;
}
