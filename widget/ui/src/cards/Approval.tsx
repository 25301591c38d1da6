import { useState } from "preact/hooks";
import { type Decision, useChat } from "../conversation/chat";
import { useAction } from "../conversation/useAction";
import type { CodeFile, Event } from "../server/events";
import { Code } from "../text/Code";
import { hasInvisible, reveal } from "../text/invisible";
import { duration } from "../text/quantities";
import { Editor } from "./Editor";
import { Button, Card, Fold, NoteForm, Problem, type Status } from "./parts";

type Request = Event<"approval_requested">;
type Settled = Event<"approval_settled">;

export function Approval({ request, settled }: { request: Request; settled?: Settled }) {
  const status: Status = settled
    ? verdict(request, settled)
    : { tone: "ask", icon: "shield", title: question(request) };
  return (
    <Card label="Approval" {...status}>
      {settled ? <Record request={request} settled={settled} /> : <Decide request={request} />}
    </Card>
  );
}

function question({ author, tool_call }: Request): string {
  return `${author} asks to ${tool_call ? `call ${tool_call.name}` : "run this code"}`;
}

function verdict(request: Request, { decision, actor, by, rest_of_run }: Settled): Status {
  const who = actor === "you" ? "you" : by;
  switch (decision) {
    case "approve": {
      const how = request.replaces ? "Edited and approved" : "Approved";
      const title =
        actor === "policy"
          ? `Approved by ${by}`
          : `${how} by ${who}${rest_of_run ? " for the rest of this run" : ""}`;
      return { tone: "good", icon: "shield", title };
    }
    case "deny":
      return { tone: "bad", icon: "cross", title: `Denied by ${who}` };
    case "superseded":
      return { tone: "plain", icon: "info", title: "Replaced by an edit" };
    case "expired":
      return { tone: "plain", icon: "info", title: "Expired before anyone decided" };
    case "cancelled":
      return { tone: "plain", icon: "stop", title: "Cancelled, so it did not run" };
  }
}

function Record({ request, settled }: { request: Request; settled: Settled }) {
  const terms = <Terms request={request} />;
  return settled.decision === "approve" ? (
    <>
      <Subject request={request} />
      <Fold summary="What the approval covers">{terms}</Fold>
    </>
  ) : (
    <>
      {settled.reason && <p class="verbatim">{settled.reason}</p>}
      <Fold summary="What was proposed">
        <Subject request={request} />
        {terms}
      </Fold>
    </>
  );
}

function Decide({ request }: { request: Request }) {
  const chat = useChat();
  const { busy, error, run } = useAction();
  const [mode, setMode] = useState<"review" | "edit" | "deny">("review");
  const [restOfRun, setRestOfRun] = useState(false);
  const review = () => setMode("review");
  const decide = (decision: Decision) => run(() => chat.decide(request.approval_id, decision));
  const approve = (edit?: Pick<CodeFile, "path" | "code">) =>
    decide({ decision: "approve", rest_of_run: restOfRun, ...edit });
  const terms = (
    <>
      <Terms request={request} />
      {request.offers_rest_of_run && mode !== "deny" && (
        <label class="option">
          <input type="checkbox" checked={restOfRun} onChange={() => setRestOfRun(!restOfRun)} />
          Approve for the rest of this run
        </label>
      )}
      <Problem text={error} />
    </>
  );
  if (mode === "edit" && request.proposal) {
    return (
      <Editor files={request.proposal.files} busy={busy} onApprove={approve} onCancel={review}>
        {terms}
      </Editor>
    );
  }
  return (
    <>
      <Subject request={request} />
      {terms}
      {mode === "deny" ? (
        <NoteForm
          label="Reason (optional). With one, the team tries again."
          submit="Deny"
          kind="danger"
          busy={busy}
          onSubmit={(reason) => decide({ decision: "deny", reason: reason || undefined })}
          onCancel={review}
        />
      ) : (
        <div class="actions">
          <Button kind="primary" disabled={busy} onClick={() => approve()}>
            Approve
          </Button>
          {request.proposal && <Button onClick={() => setMode("edit")}>Edit</Button>}
          <Button onClick={() => setMode("deny")}>Deny</Button>
        </div>
      )}
    </>
  );
}

function Subject({ request: { proposal, tool_call } }: { request: Request }) {
  const files = tool_call
    ? [{ path: tool_call.name, language: "json", code: tool_call.arguments }]
    : (proposal?.files ?? []);
  return (
    <>
      {files.map(({ path, language, code }) => (
        <Code key={path} title={path} language={language} code={code} />
      ))}
      {files.some(({ code }) => hasInvisible(code)) && (
        <p class="caution">This holds invisible characters. Each is marked with its code.</p>
      )}
    </>
  );
}

function Terms({ request }: { request: Request }) {
  const { proposal, inputs, checks, sandbox, expires_at, digest } = request;
  const limits =
    sandbox &&
    `No network · ${duration(sandbox.timeout)} · ${sandbox.memory_mb} MB memory · ` +
      `${sandbox.cpus} CPU · ${sandbox.disk_mb} MB disk`;
  const terms = Object.entries({
    Runs: proposal?.command.join(" "),
    Files: inputs.map(({ path }) => path).join(", "),
    Checks: checks.join("\n"),
    Sandbox: limits,
    Expires: expires_at && new Date(expires_at).toLocaleString().replace(/\s/g, " "),
    Digest: digest.replace(/^\w+:/, "").slice(0, 12),
  });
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
