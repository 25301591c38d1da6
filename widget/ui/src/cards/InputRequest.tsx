import { useActions, useAttempt, useDraft } from "../conversation/actions";
import type { Event } from "../conversation/events";
import { Fold, Problem } from "../conversation/parts";
import type { Entry } from "../conversation/timeline";
import { useWords, type Words } from "../words/words";
import { DecidingButton } from "./DecidingButton";
import { Diff } from "./Diff";
import { Card, NoteForm, StaffNote, type Status, waitingForStaff } from "./parts";

type Request = Event<"input_requested">;

export function InputRequest(props: Entry & { event: Request }) {
  const t = useWords();
  const { event, given, forStaff, askedInMessage, barred } = props;
  const label = t("Request");
  if (given) {
    const icon = given.choice ? "check" : "info";
    return <Card label={label} tone="plain" icon={icon} title={answer(t, event, given)} />;
  }
  const isADecision = event.kind === "sign_off" || event.kind === "interrupted";
  const refusal = isADecision ? barred?.deciding : barred?.answering;
  const toOthers = isADecision ? t("Waiting for approval") : label;
  const title = refusal ? toOthers : titleOf(t, event);
  const asking: Status = { tone: "ask", icon: "chat", title };
  return forStaff ? (
    <Card label={label} {...waitingForStaff(t)}>
      <StaffNote />
    </Card>
  ) : (
    <Card label={label} {...asking}>
      {!askedInMessage && (
        <p class="verbatim" dir="auto">
          {t(event.text)}
        </p>
      )}
      {event.diff && (
        <Fold summary={t("Changes")} open>
          <Diff lines={event.diff.trimEnd().split("\n")} />
        </Fold>
      )}
      {refusal && <p dir="auto">{refusal}</p>}
      {!refusal && event.choices.length > 0 && <Choices request={event} />}
      {!refusal && askedInMessage && <p class="muted">{t("Or write your answer below")}</p>}
    </Card>
  );
}

function titleOf(t: Words, { kind }: Request): string {
  return {
    question: t("A question for you"),
    sign_off: t("Your sign-off"),
    feedback: t("Your turn"),
    speaker: t("Choose a speaker"),
    interrupted: t("This step was interrupted"),
  }[kind];
}

/** These choices are names or a model's words, and none is the usual one. */
const hasOpenChoices = ({ kind }: Request) => kind === "speaker" || kind === "question";

function labelOf(t: Words, request: Request, choice: string): string {
  const labels: Record<string, string> = {
    accept: t("Accept"),
    changes: t("Request changes"),
    reject: t("Reject"),
    continue: t("Continue"),
    retry: t("Retry"),
    skip: t("Skip"),
    stop: t("Stop"),
  };
  return hasOpenChoices(request) ? choice : (labels[choice] ?? choice);
}

function answer(t: Words, request: Request, { choice, actor, by }: Event<"input_given">): string {
  if (!choice) return t("No longer waiting");
  const label = labelOf(t, request, choice);
  return actor === "you" ? t("You chose {0}", label) : t("{0} chose {1}", by, label);
}

function Choices({ request }: { request: Request }) {
  const t = useWords();
  const actions = useActions();
  const { busy, failure, run } = useAttempt();
  const [writing, setWriting] = useDraft(`${request.request_id}/writing`, false);
  const choose = (choice: string, text?: string) =>
    run(() => actions.answer(request.request_id, choice, text));
  const needsWords = (choice: string) => request.kind === "sign_off" && choice === "changes";
  return (
    <>
      <Problem failure={failure} />
      {writing ? (
        <NoteForm
          draft={`${request.request_id}/changes`}
          label={t("What should change?")}
          submit={t("Request changes")}
          kind="primary"
          required
          busy={busy}
          onSubmit={(text) => choose("changes", text)}
          onCancel={() => setWriting(false)}
        />
      ) : (
        <div class="actions">
          {request.choices.map((choice, position) => (
            <DecidingButton
              key={choice}
              kind={position === 0 && !hasOpenChoices(request) ? "primary" : undefined}
              disabled={busy}
              onClick={() => (needsWords(choice) ? setWriting(true) : choose(choice))}
            >
              <bdi>{labelOf(t, request, choice)}</bdi>
            </DecidingButton>
          ))}
        </div>
      )}
    </>
  );
}
