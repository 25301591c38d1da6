import { useEffect, useRef, useState } from "preact/hooks";
import { type Failure, useAttempt } from "../conversation/actions";
import { Composer } from "../conversation/Composer";
import { Icon } from "../conversation/Icon";
import { IconButton, Problem } from "../conversation/parts";
import { Transcript } from "../conversation/Transcript";
import { type Timeline, waitingOn } from "../conversation/timeline";
import type { Options } from "../tag/options";
import type { RequestFailed } from "../tag/requests";
import { useWords, type Words } from "../words/words";
import type { Chat } from "./chat";
import { History } from "./History";
import { useAttachments } from "./useAttachments";
import { useVisibleArea } from "./useVisibleArea";
import { Welcome } from "./Welcome";

const RETRY_MS = 3000;
const GONE = { message: "That conversation is no longer available. Write to start a new one." };

type Props = { chat: Chat; look: Options; active: boolean; onMinimise?: () => void };

export function Panel({ chat, look, active, onMinimise }: Props) {
  const t = useWords();
  const { timeline, connection, session } = chat;
  const panel = useRef<HTMLElement>(null);
  const field = useRef<HTMLTextAreaElement>(null);
  const [text, setText] = useState("");
  const [progress, setProgress] = useState<number>();
  const [browsing, setBrowsing] = useState(false);
  const attached = useAttachments(session?.upload_bytes);
  const sending = useAttempt();
  const steering = useAttempt();
  useVisibleArea(panel);

  const refusal = useResumed(chat, active);

  // A message leaves the box only once the server has it, and whatever was typed since stays.
  const send = (message: string) =>
    sending.run(async () => {
      steering.forget();
      const { files } = attached;
      if (files.length) setProgress(0);
      await chat.say(message.trim(), files, setProgress).finally(() => setProgress(undefined));
      setText((typed) => (typed.startsWith(message) ? typed.slice(message.length) : typed));
      attached.remove(...files);
    });
  const steer = (work: () => unknown) => {
    field.current?.focus();
    setBrowsing(false);
    sending.forget();
    void steering.run(async () => work());
  };
  const pick = (task: string) => {
    field.current?.focus();
    void send(task);
  };
  const heading = look.heading ?? t("Assistant");
  const isShown = connection && connection !== "gone";
  const failure = attached.failure ?? sending.failure ?? steering.failure ?? refusal;
  return (
    <section class="panel" aria-label={heading} ref={panel} {...attached.dropZone}>
      <div class="bar">
        {browsing ? (
          <IconButton
            kind="quiet back"
            label={t("Back")}
            icon="chevron"
            onClick={() => steer(() => {})}
          />
        ) : (
          <span class="logo">
            <Icon name="chat" />
          </span>
        )}
        <div>
          <h2 dir="auto">{heading}</h2>
          <small role="status" data-connection={connection}>
            {status(t, chat)}
          </small>
        </div>
        {session && (
          <IconButton
            label={t("Past conversations")}
            icon="clock"
            onClick={() => setBrowsing(!browsing)}
          />
        )}
        {connection && (
          <IconButton
            label={t("New conversation")}
            icon="plus"
            onClick={() => steer(() => chat.open(undefined))}
          />
        )}
        {onMinimise && <IconButton label={t("Minimise")} icon="chevron" onClick={onMinimise} />}
      </div>
      {browsing && session ? (
        <History chat={chat} onPick={(id) => steer(() => chat.open(id))} />
      ) : isShown && timeline.seq ? (
        <Transcript key={chat.id} timeline={timeline} />
      ) : isShown || !(session || failure) ? (
        <div key="loading" class="transcript" />
      ) : (
        <Welcome chat={chat} look={look} onPick={pick} />
      )}
      <div key="foot" class="foot" hidden={browsing && !!session}>
        <Problem failure={failure ?? (connection === "gone" ? GONE : undefined)} />
        <Composer
          field={field}
          text={text}
          files={attached.files}
          placeholder={placeholder(t, timeline)}
          busy={sending.busy}
          progress={progress}
          onInput={setText}
          onAttach={session?.upload_bytes ? attached.add : undefined}
          onDetach={(file) => steer(() => attached.remove(file))}
          onSend={() => send(text)}
          onStop={isShown && timeline.running ? () => steer(() => chat.stop()) : undefined}
        />
      </div>
      {attached.hovering && <p class="drop">{t("Drop files to attach them")}</p>}
    </section>
  );
}

/** Signs in once the panel is shown, and keeps trying while the server is away. */
function useResumed(chat: Chat, active: boolean): Failure | undefined {
  const [failure, setFailure] = useState<RequestFailed>();
  useEffect(() => {
    let wanted = active;
    const resume = () =>
      wanted &&
      chat.resume().catch((error: RequestFailed) => {
        if (wanted) setFailure(error);
        if (error.status === 0 || error.status >= 500) setTimeout(resume, RETRY_MS);
      });
    setFailure(undefined);
    resume();
    return () => {
      wanted = false;
    };
  }, [chat, active]);
  return chat.session ? undefined : failure;
}

function status(t: Words, { connection, timeline }: Chat): string {
  if (connection === "lost") return t("Reconnecting…");
  if (connection === "loading") return t("Loading…");
  const waiting = waitingOn(timeline);
  if (waiting) return waiting.forStaff ? t("Waiting for approval") : t("Waiting for you");
  if (timeline.queuedFor) return t("Queued");
  return timeline.running ? t("Working") : t("AI can make mistakes");
}

function placeholder(t: Words, timeline: Timeline): string {
  const request = waitingOn(timeline)?.event;
  if (request?.type === "input_requested" && request.kind === "question") return t("Your answer");
  return timeline.running ? t("Add to the task") : t("Write a message");
}
