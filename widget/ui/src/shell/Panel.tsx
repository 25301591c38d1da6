import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Problem } from "../cards/parts";
import { type Chat, useChat } from "../conversation/chat";
import { type Timeline, waitingOn } from "../conversation/timeline";
import { useAction } from "../conversation/useAction";
import { Composer } from "./Composer";
import { Icon } from "./Icon";
import { Transcript } from "./Transcript";
import { Welcome } from "./Welcome";

const GONE = "That conversation is no longer available. Send a message to start a new one.";

type Props = { hidden?: boolean; takeFocus?: boolean; onMinimise?: () => void };

export function Panel({ hidden, takeFocus, onMinimise }: Props) {
  const chat = useLiveChat();
  const { timeline, connection } = chat;
  const field = useRef<HTMLTextAreaElement>(null);
  const [text, setText] = useState("");
  const sending = useAction();
  const steering = useAction();

  useEffect(() => {
    if (hidden) return;
    chat.resume();
    if (takeFocus) field.current?.focus();
  }, [chat, hidden, takeFocus]);

  // The text leaves the box only once the server has it, and whatever was typed since stays.
  const send = (message: string) =>
    sending.run(async () => {
      await chat.say(message.trim());
      setText((typed) => (typed.startsWith(message) ? typed.slice(message.length) : typed));
    });
  const steer = (work: () => Promise<void>) => {
    field.current?.focus();
    return steering.run(work);
  };
  return (
    <section class="panel" aria-label="Threadcrew chat" hidden={hidden}>
      <header class="bar">
        <span class="logo">
          <Icon name="chat" />
        </span>
        <div>
          <strong>Threadcrew</strong>
          <small role="status" data-connection={connection}>
            {status(chat)}
          </small>
        </div>
        {connection && (
          <BarButton
            label="New conversation"
            icon="plus"
            onClick={() => steer(() => chat.startOver())}
          />
        )}
        {onMinimise && <BarButton label="Minimise" icon="chevron" onClick={onMinimise} />}
      </header>
      {connection && connection !== "gone" ? (
        <Transcript timeline={timeline} />
      ) : (
        <Welcome onPick={send} />
      )}
      <footer>
        <Problem text={sending.error ?? steering.error ?? (connection === "gone" ? GONE : "")} />
        <Composer
          field={field}
          text={text}
          placeholder={placeholder(timeline)}
          busy={sending.busy}
          onInput={setText}
          onSend={() => text.trim() && send(text)}
          onStop={timeline.running ? () => steer(() => chat.stop()) : undefined}
        />
      </footer>
    </section>
  );
}

/** The chat, with a render at most once a frame while it changes. */
function useLiveChat(): Chat {
  const chat = useChat();
  const [, setFrame] = useState(0);
  useLayoutEffect(() => {
    let request = 0;
    chat.onChange = () => {
      cancelAnimationFrame(request);
      request = requestAnimationFrame(setFrame);
    };
  }, [chat]);
  return chat;
}

type BarButtonProps = { label: string; icon: "plus" | "chevron"; onClick: () => void };

function BarButton({ label, icon, onClick }: BarButtonProps) {
  return (
    <button type="button" class="quiet" aria-label={label} title={label} onClick={onClick}>
      <Icon name={icon} />
    </button>
  );
}

function status({ connection, timeline }: Chat): string {
  if (connection === "lost") return "Reconnecting…";
  if (connection === "loading") return "Loading…";
  if (waitingOn(timeline)) return "Waiting for you";
  if (timeline.queuedFor) return "Queued";
  return timeline.running ? "Working" : "A team of AI agents";
}

function placeholder(timeline: Timeline): string {
  const request = waitingOn(timeline);
  if (request?.type === "input_requested" && request.kind === "question") return "Your answer";
  if (timeline.running) return "Add to the task";
  return timeline.entries.length ? "Ask a follow-up" : "Describe a task";
}
