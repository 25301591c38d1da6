import type { Event, Supplier } from "../conversation/events";
import { Icon } from "../conversation/Icon";
import { Fold } from "../conversation/parts";
import { Markdown } from "../text/Markdown";
import { spending } from "../words/quantities";
import { useWords, type Words } from "../words/words";
import { Diff } from "./Diff";
import { Files } from "./Files";
import { Card, type Status } from "./parts";

type Finished = Event<"run_finished">;

export function Outcome({ event, answer }: { event: Finished; answer?: string }) {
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
        {reasonFor(t, event)}
      </p>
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
      <Files files={delivered ?? files} previews={delivered ? "all" : "none"} />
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

/** A reason that a visitor may not see arrives empty. An anonymous visitor's name is "Visitor". */
function reasonFor(t: Words, { outcome, reason }: Finished): string {
  if (reason) return t(reason.replace(/\bVisitor (?=(\w+ed|chose) )/, "You "));
  return outcome === "failed"
    ? t("Something went wrong on our side. Please try again.")
    : t("The usage limit is reached.");
}
