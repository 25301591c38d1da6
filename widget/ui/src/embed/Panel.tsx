import { useEffect, useReducer, useRef, useState } from "preact/hooks";
import { type Failure, useAttempt } from "../conversation/actions";
import { Composer } from "../conversation/Composer";
import { Icon } from "../conversation/Icon";
import { IconButton, Problem } from "../conversation/parts";
import { Remedies } from "../conversation/Remedies";
import { isOutage } from "../conversation/retries";
import { Transcript } from "../conversation/Transcript";
import { type Timeline, waitingOn } from "../conversation/timeline";
import type { Options } from "../tag/options";
import type { RequestFailed } from "../tag/requests";
import { useWords, type Words } from "../words/words";
import type { Chat } from "./chat";
import { SIGNED_OUT } from "./client";
import type { Connection } from "./follower";
import { History } from "./History";
import { StaffBar } from "./StaffBar";
import { useAttachments } from "./useAttachments";
import { useVisibleArea } from "./useVisibleArea";
import { Welcome } from "./Welcome";

const RETRY_MS = 3000;
const STANDING: Partial<Record<Connection, Failure>> = {
  gone: { message: "That conversation is no longer available. Write to start a new one." },
  "signed-out": { message: SIGNED_OUT },
};

type Props = { chat: Chat; look: Options; active: boolean; onMinimise?: () => void };

export function Panel({ chat, look, active, onMinimise }: Props) {
  const t = useWords();
  const { timeline, connection, session } = chat;
  const panel = useRef<HTMLElement>(null);
  const field = useRef<HTMLTextAreaElement>(null);
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  const [progress, setProgress] = useState<number>();
  const [browsing, setBrowsing] = useState(false);
  const attached = useAttachments(chat, redraw);
  const sending = useAttempt();
  useVisibleArea(panel);
  useCheckedTeam(chat, look);

  const refusal = useResumed(chat, active);

  const attempt = async (work: () => unknown, retry: () => void) => {
    chat.failure = undefined;
    redraw();
    try {
      await work();
    } catch (error) {
      const { message, retryAt } = error as Failure;
      chat.failure = { message, retryAt, retry: isOutage(error) ? retry : undefined };
    }
    redraw();
  };
  // A message leaves the box only once the server has it.
  const send = (task?: string): Promise<void> =>
    sending.run(async () => {
      const { text, files } = chat.drafts;
      if (files.length) setProgress(0);
      await attempt(
        () => chat.say((task ?? text).trim(), files, setProgress),
        () => pick(task),
      );
      setProgress(undefined);
    });
  const steer = (work: () => unknown) => {
    field.current?.focus();
    setBrowsing(false);
    void attempt(work, () => steer(work));
  };
  const type = (text: string) => {
    chat.drafts.text = text;
    redraw();
  };
  const pick = (task?: string) => {
    field.current?.focus();
    void send(task);
  };
  const heading = look.heading ?? t("Assistant");
  const isShown = connection && connection !== "gone";
  const failure = chat.failure ?? refusal;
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
        <Problem failure={failure ?? (connection && STANDING[connection])}>
          {(chat.failure?.retry || (refusal && isOutage(refusal))) && (
            <Remedies onRetry={chat.failure?.retry} />
          )}
        </Problem>
        <Problem failure={lostFiles(t, chat)} />
        <StaffBar
          chat={chat}
          onCall={() => steer(() => chat.callStaff(t("I would like to talk to a person.")))}
          onCancel={() => steer(() => chat.cancelHandoff())}
        />
        <Composer
          field={field}
          text={chat.drafts.text}
          files={chat.drafts.files}
          placeholder={placeholder(t, timeline)}
          busy={sending.busy}
          progress={progress}
          onInput={type}
          onAttach={session?.upload_bytes ? attached.add : undefined}
          onDetach={(file) => steer(() => chat.drafts.remove("", [file]))}
          onSend={() => send()}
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
        if (isOutage(error)) setTimeout(resume, RETRY_MS);
      });
    setFailure(undefined);
    resume();
    return () => {
      wanted = false;
    };
  }, [chat, active]);
  return chat.session ? undefined : failure;
}

/** Tells the page's author, who can mend it, before any visitor has to. */
function useCheckedTeam({ session }: Chat, { team }: Options): void {
  useEffect(() => {
    const names = session?.teams.map(({ name }) => name.toLowerCase());
    if (!team || !names || names.includes(team.toLowerCase())) return;
    console.error(`Threadcrew has no team "${team}" for this visitor, only: ${names.join(", ")}.`);
  }, [session, team]);
}

function lostFiles(t: Words, { drafts }: Chat): Failure | undefined {
  const names = drafts.lostFiles.join(", ");
  if (!names || !drafts.text) return undefined;
  return { message: t("No longer attached, since the page was loaded anew: {0}", names) };
}

function status(t: Words, { connection, timeline }: Chat): string {
  if (connection === "lost") return t("Reconnecting…");
  if (connection === "signed-out") return t("Signed out");
  if (connection === "loading") return t("Loading…");
  const { handoff } = timeline;
  if (handoff) return handoff.takenBy ? t("With {0}", handoff.takenBy) : t("Waiting for staff");
  const waiting = waitingOn(timeline);
  if (waiting) return waiting.forStaff ? t("Waiting for approval") : t("Waiting for you");
  if (timeline.queuedFor) return t("Queued");
  return timeline.running ? t("Working") : t("AI can make mistakes");
}

function placeholder(t: Words, timeline: Timeline): string {
  if (timeline.handoff) return t("Write to staff");
  const request = waitingOn(timeline)?.event;
  if (request?.type === "input_requested" && request.kind === "question") return t("Your answer");
  return timeline.running ? t("Add to the task") : t("Write a message");
}
