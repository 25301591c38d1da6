import { useState } from "preact/hooks";
import { useChat } from "../conversation/chat";
import { useAction } from "../conversation/useAction";
import type { Event } from "../server/events";
import { Button, Card, NoteForm, Problem, type Status } from "./parts";

type Request = Event<"input_requested">;
type Given = Event<"input_given">;

const TITLES: Record<Request["kind"], string> = {
  question: "A question for you",
  sign_off: "Your sign-off",
  feedback: "Your turn",
  speaker: "Choose a speaker",
  interrupted: "This step was interrupted",
};

const LABELS: Record<string, string> = {
  accept: "Accept",
  changes: "Request changes",
  reject: "Reject",
  continue: "Continue",
  retry: "Retry",
  skip: "Skip",
};

function labelOf({ kind }: Request, choice: string): string {
  return kind === "speaker" ? choice : (LABELS[choice] ?? choice);
}

export function InputRequest({ request, given }: { request: Request; given?: Given }) {
  const status: Status = given
    ? { tone: "plain", icon: given.choice ? "check" : "info", title: answer(request, given) }
    : { tone: "ask", icon: "chat", title: TITLES[request.kind] };
  return (
    <Card label="Request" {...status}>
      <p class={given ? "verbatim muted" : "verbatim"}>{request.text}</p>
      {!given && request.choices.length > 0 && <Choices request={request} />}
    </Card>
  );
}

function answer(request: Request, { choice, actor, by }: Given): string {
  const who = actor === "you" ? "You" : by;
  if (choice) return `${who} chose ${labelOf(request, choice)}`;
  return "No longer waiting";
}

function Choices({ request }: { request: Request }) {
  const chat = useChat();
  const { busy, error, run } = useAction();
  const [writing, setWriting] = useState(false);
  const choose = (choice: string, text?: string) =>
    run(() => chat.answer(request.request_id, choice, text));
  const needsWords = (choice: string) => request.kind === "sign_off" && choice === "changes";
  return (
    <>
      <Problem text={error} />
      {writing ? (
        <NoteForm
          label="What should change?"
          submit="Request changes"
          kind="primary"
          required
          busy={busy}
          onSubmit={(text) => choose("changes", text)}
          onCancel={() => setWriting(false)}
        />
      ) : (
        <div class="actions">
          {request.choices.map((choice, position) => (
            <Button
              key={choice}
              kind={position === 0 && request.kind !== "speaker" ? "primary" : undefined}
              disabled={busy}
              onClick={() => (needsWords(choice) ? setWriting(true) : choose(choice))}
            >
              {labelOf(request, choice)}
            </Button>
          ))}
        </div>
      )}
    </>
  );
}
