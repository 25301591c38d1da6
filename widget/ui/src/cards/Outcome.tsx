import { useActions, useAttempt } from "../conversation/actions";
import type { Event, Supplier } from "../conversation/events";
import { Icon } from "../conversation/Icon";
import { Fold, Problem } from "../conversation/parts";
import { Remedies } from "../conversation/Remedies";
import type { Entry } from "../conversation/timeline";
import { Markdown } from "../text/Markdown";
import { soon, spending } from "../words/quantities";
import { useWords, type Words } from "../words/words";
import { Diff } from "./Diff";
import { Files } from "./Files";
import { Card, type Status } from "./parts";

type Finished = Event<"run_finished">;

export function Outcome(props: Entry & { event: Finished }) {
  const { event, unseenAnswer: answer, reader, task, afterFoldedSteps } = props;
  const t = useWords();
  const { outcome, files, delivered, diff, receipt } = event;
  const working = files.filter(({ path }) => delivered?.every((file) => file.path !== path));
  const statuses: Record<Finished["outcome"], Status> = {
    verified: { tone: "good", icon: "shield", title: t("Verified") },
    completed: { tone: "plain", icon: "check", title: t("Completed") },
    failed: { tone: "bad", icon: "cross", title: t("Failed") },
    stopped: { tone: "warn", icon: "stop", title: t("Stopped") },
  };
  const suppliers: Record<Supplier, string> = {
    person: t("from a person"),
    team: t("from the team file"),
    agent: t("from an agent"),
  };
  return (
    <Card label={t("Outcome")} tinted aside={spending(t, receipt)} {...statuses[outcome]}>
      {receipt.unsupported_figures.length > 0 && (
        <p class="caution">
          {t(
            "Check these figures, which no output, file or message shows: {0}",
            receipt.unsupported_figures.join("; "),
          )}
        </p>
      )}
      <p class="verbatim" dir="auto">
        {reasonFor(t, event, reader)}
      </p>
      {outcome === "failed" ? <Retry task={task} /> : event.retry_at && <Remedies />}
      {receipt.checks.map(({ name, passed, supplied_by }) => (
        <p key={name} class={`checked ${passed ? "good" : "bad"}`}>
          <Icon name={passed ? "check" : "cross"} />
          <span>
            <bdi>{name}</bdi>{" "}
            <small>
              {passed ? t("passed") : t("failed")}, {suppliers[supplied_by]}
            </small>
          </span>
        </p>
      ))}
      <Files files={delivered ?? files} previews={delivered || afterFoldedSteps ? "all" : "none"} />
      {working.length > 0 && (
        <Fold summary={t("Working files")}>
          <Files files={working} previews="none" />
        </Fold>
      )}
      {answer && (
        <Fold summary={t("Answer")}>
          <Markdown text={answer} />
        </Fold>
      )}
      {diff && (
        <Fold summary={t("Changes")}>
          <Diff lines={diff.trimEnd().split("\n")} />
        </Fold>
      )}
    </Card>
  );
}

function Retry({ task }: { task?: string }) {
  const actions = useActions();
  const { failure, run } = useAttempt();
  const askAgain = () => run(async () => actions.say?.(task ?? ""));
  return (
    <>
      <Remedies onRetry={task && actions.say ? askAgain : undefined} />
      <Problem failure={failure} />
    </>
  );
}

/** A reason that a visitor may not see arrives empty. */
function reasonFor(t: Words, { outcome, reason, retry_at }: Finished, reader?: string): string {
  if (retry_at) {
    const when = t("You can go on from {0}, your time.", soon(t, retry_at));
    return `${t("The usage limit is reached.")} ${when}`;
  }
  const asReader = (sentence: string) => {
    const rest = reader && sentence.startsWith(`${reader} `) ? sentence.slice(reader.length) : "";
    return /^ (\w+ed|chose) /.test(rest) ? `You${rest}` : sentence;
  };
  const deed = reader ? reason.lastIndexOf(`. ${reader} `) : -1;
  if (deed >= 0) return `${t(reason.slice(0, deed + 1))} ${t(asReader(reason.slice(deed + 2)))}`;
  if (reason) return t(asReader(reason));
  return outcome === "failed"
    ? t("Something went wrong on our side. Please try again.")
    : t("The usage limit is reached.");
}
