import { type Decision, useActions, useAttempt, useDraft } from "../conversation/actions";
import type { Event } from "../conversation/events";
import { Fold, Problem } from "../conversation/parts";
import type { Entry } from "../conversation/timeline";
import { Code } from "../text/Code";
import { hasInvisible, reveal } from "../text/invisible";
import { duration, moment } from "../words/quantities";
import { useWords, type Words } from "../words/words";
import { DecidingButton } from "./DecidingButton";
import { ChangedFile, Changes, hunksByPath } from "./Diff";
import { type Edit, Editor } from "./Editor";
import { Button, Card, NoteForm, StaffNote, type Status, waitingForStaff } from "./parts";
import { headlineOf, Produced } from "./results";

type Request = Event<"approval_requested">;
type Props = Entry & { event: Request };

export function Approval(props: Props) {
  const t = useWords();
  const { event, settled, forStaff } = props;
  const title = asks(t, event);
  const asking: Status = forStaff ? waitingForStaff(t) : { tone: "ask", icon: "shield", title };
  if (event.step && settled?.decision === "approve") return <Step {...props} settled={settled} />;
  return (
    <Card label={t("Approval")} {...(settled ? verdict(t, event, settled) : asking)}>
      {event.step && <strong dir="auto">{reveal(stepName(t, event))}</strong>}
      {event.tool_call && event.title && <strong dir="auto">{reveal(event.title)}</strong>}
      {settled || forStaff ? <Record {...props} /> : <Decide {...props} />}
    </Card>
  );
}

function asks(t: Words, { author, tool_call, proposal }: Request): string {
  if (tool_call) return t("{0} asks to call {1}", author, tool_call.name);
  return proposal?.command.length
    ? t("{0} asks to run this code", author)
    : t("{0} asks to run the checks", author);
}

function stepName(t: Words, { step, title }: Request): string {
  return t("Step {0}", step ?? "") + (title && `: ${title}`);
}

/** An approved step is one card, from its code to what came of it. */
function Step(props: Props & { settled: Event<"approval_settled"> }) {
  const t = useWords();
  const { event, settled, result } = props;
  const status = result ? headlineOf(t, result) : verdict(t, event, settled);
  return (
    <Card label={t("Step {0}", event.step ?? "")} {...status} title={stepName(t, event)}>
      <Subject {...props} />
      {result?.limit && <p class="caution">{status.title}</p>}
      {result && <Produced event={result} />}
      <Fold summary={approvedBy(t, event, settled)}>
        <Terms request={event} />
      </Fold>
    </Card>
  );
}

function verdict(t: Words, request: Request, settled: Event<"approval_settled">): Status {
  const { decision, actor, by } = settled;
  switch (decision) {
    case "approve":
      return { tone: "good", icon: "shield", title: approvedBy(t, request, settled) };
    case "deny": {
      const title = actor === "you" ? t("Denied by you") : t("Denied by {0}", by);
      return { tone: "bad", icon: "cross", title };
    }
    case "superseded":
      return { tone: "plain", icon: "info", title: t("Replaced by an edit") };
    case "expired":
      return { tone: "plain", icon: "clock", title: t("Expired before anyone decided") };
    case "cancelled":
      return { tone: "plain", icon: "stop", title: t("Cancelled, so it did not run") };
  }
}

function approvedBy(t: Words, { replaces }: Request, settled: Event<"approval_settled">): string {
  if (settled.actor === "policy") return t("Approved by policy");
  if (settled.actor !== "you") return t("Approved by {0}", settled.by);
  if (settled.rest_of_run) return t("Approved by you for the rest of this run");
  return replaces ? t("Edited and approved by you") : t("Approved by you");
}

function Record(props: Props) {
  const t = useWords();
  const { event, settled } = props;
  return settled?.decision === "approve" ? (
    <>
      <Subject {...props} />
      <Fold summary={t("What the approval covers")}>
        <Terms request={event} />
      </Fold>
    </>
  ) : (
    <>
      {!settled && <StaffNote />}
      {settled?.reason && (
        <p class="verbatim" dir="auto">
          {settled.reason}
        </p>
      )}
      <Fold summary={t("What was proposed")}>
        <Subject {...props} />
        <Terms request={event} />
      </Fold>
    </>
  );
}

function Decide(props: Props) {
  const t = useWords();
  const actions = useActions();
  const { event: request, barred } = props;
  const { busy, failure, run } = useAttempt();
  const id = request.approval_id;
  const [mode, setMode] = useDraft<"review" | "edit" | "deny">(`${id}/mode`, "review");
  const review = () => setMode("review");
  const decide = (decision: Decision) => run(() => actions.decide(id, decision));
  const approveButtons = (edit?: Edit) => {
    const approve = (rest_of_run: boolean) => decide({ decision: "approve", rest_of_run, ...edit });
    return (
      <>
        <DecidingButton kind="primary" disabled={busy} onClick={() => approve(false)}>
          {t("Approve")}
        </DecidingButton>
        {request.offers_rest_of_run && (
          <DecidingButton disabled={busy} onClick={() => approve(true)}>
            {t("Approve all steps")}
          </DecidingButton>
        )}
      </>
    );
  };
  const terms = (
    <>
      <Terms request={request} />
      <Problem failure={failure} />
    </>
  );
  if (mode === "edit" && request.proposal) {
    return (
      <Editor
        draft={`${id}/edit`}
        files={request.proposal.files}
        approveButtons={approveButtons}
        onCancel={review}
      >
        {terms}
      </Editor>
    );
  }
  return (
    <>
      <Subject {...props} />
      {terms}
      {barred && <p dir="auto">{barred.deciding}</p>}
      {mode === "deny" ? (
        <NoteForm
          draft={`${id}/reason`}
          label={t("Reason (optional). With one, the team tries again.")}
          submit={t("Deny")}
          kind="danger"
          busy={busy}
          onSubmit={(reason) => decide({ decision: "deny", reason: reason || undefined })}
          onCancel={review}
        />
      ) : (
        barred?.may_deny !== false && (
          <div class="actions">
            {!barred && approveButtons()}
            {!barred && !!request.proposal?.files.length && (
              <Button onClick={() => setMode("edit")}>{t("Edit")}</Button>
            )}
            <Button onClick={() => setMode("deny")}>{t("Deny")}</Button>
          </div>
        )
      )}
    </>
  );
}

function Subject({ event, previous, settled }: Props) {
  const t = useWords();
  const { proposal, tool_call, diff, title, listings } = event;
  if (tool_call && !tool_call.arguments) return <p>{t("A call to {0}", tool_call.name)}</p>;
  // A call that has a title comes with its arguments in words: its terms and listings.
  const files =
    tool_call && !title
      ? [{ path: tool_call.name, language: "json", code: tool_call.arguments ?? "" }]
      : (proposal?.files ?? listings ?? []);
  const changes = hunksByPath(diff);
  return (
    <>
      {proposal?.command.length === 0 && (
        <p>{t("Only the checks will run, on the files as they are now.")}</p>
      )}
      {files.map((file) => {
        const { path, language, code } = file;
        const hunks = changes.get(path);
        if (hunks) return <ChangedFile key={path} file={file} hunks={hunks} />;
        const before = previous?.findLast((each) => each.path === path)?.code;
        return [
          <Code key={path} title={path} language={language} code={code} />,
          before && <Changes key={`${path}/`} before={before} after={code} open={!settled} />,
        ];
      })}
      {files.some(({ code }) => hasInvisible(code)) && (
        <p class="caution">{t("This holds invisible characters. Each is marked with its code.")}</p>
      )}
    </>
  );
}

function Terms({ request }: { request: Request }) {
  const t = useWords();
  const { proposal, inputs, checks, sandbox, expires_at, digest } = request;
  const folders = Object.entries(request.folders ?? {}).map(
    ([folder, count]) => `${folder}/ (${count === 1 ? t("1 file") : t("{0} files", count)})`,
  );
  const limits = sandbox && [
    duration(t, sandbox.timeout),
    t("{0} MB memory", sandbox.memory_mb),
    t("{0} CPU", sandbox.cpus),
    t("{0} MB disk", sandbox.disk_mb),
  ];
  const terms: [string, string | null | undefined][] = [
    ...Object.entries(request.terms ?? {}),
    [t("Runs"), proposal?.command.join(" ")],
    [t("Files"), [...folders, ...inputs.map(({ path }) => path)].join(", ")],
    [t("Checks"), checks.join("\n")],
    [t("Network"), sandbox && (sandbox.hosts.join(", ") || t("None"))],
    [t("Sandbox"), limits?.join(" · ").replace(/\s/g, " ")],
    [t("Expires"), expires_at && moment(t, expires_at).replace(/[\s\p{Cf}]/gu, " ")],
    [t("Digest"), digest.replace(/^\w+:/, "").slice(0, 12)],
  ];
  return (
    <dl class="terms">
      {terms.map(
        ([name, value]) =>
          value && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{reveal(value)}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
