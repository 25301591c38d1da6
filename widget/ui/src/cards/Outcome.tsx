import type { Event, Receipt, Supplier } from "../server/events";
import { Icon } from "../shell/Icon";
import { reveal } from "../text/invisible";
import { Markdown } from "../text/Markdown";
import { count, dollars, duration } from "../text/quantities";
import { Files } from "./Files";
import { Card, Fold, Output, type Status } from "./parts";

type Finished = Event<"run_finished">;

const OUTCOMES: Record<Finished["outcome"], Status> = {
  verified: { tone: "good", icon: "shield", title: "Verified" },
  completed: { tone: "plain", icon: "check", title: "Completed" },
  failed: { tone: "bad", icon: "cross", title: "Failed" },
  stopped: { tone: "warn", icon: "stop", title: "Stopped" },
};

const SUPPLIERS: Record<Supplier, string> = {
  person: "from a person",
  team: "from the team file",
  agent: "from an agent",
};

const DIFF_LINES: Record<string, string> = { "+": "added", "-": "removed", "@": "muted" };

export function Outcome({ event, answer }: { event: Finished; answer?: string }) {
  const { outcome, reason, files, diff, receipt } = event;
  return (
    <Card label="Outcome" aside={spending(receipt)} {...OUTCOMES[outcome]}>
      <p class="verbatim">{reason}</p>
      {receipt.checks.map(({ name, passed, supplied_by }) => (
        <p key={name} class={`checked ${passed ? "good" : "bad"}`}>
          <Icon name={passed ? "check" : "cross"} />
          <span>
            {name}{" "}
            <small>
              {passed ? "passed" : "failed"}, {SUPPLIERS[supplied_by]}
            </small>
          </span>
        </p>
      ))}
      <Files files={files} pictures={false} />
      {answer && (
        <Fold summary="Answer">
          <Markdown text={answer} />
        </Fold>
      )}
      {diff && (
        <Fold summary="Changes">
          <Output>
            {diff.split(/^/m).map((line, position) => (
              <span key={position} class={DIFF_LINES[line.charAt(0)]}>
                {reveal(line)}
              </span>
            ))}
          </Output>
        </Fold>
      )}
    </Card>
  );
}

function spending({ attempts, tokens, usd, seconds }: Receipt): string {
  const parts = [
    attempts && count(attempts, "attempt"),
    tokens && count(tokens, "token"),
    usd && dollars(usd),
    seconds && duration(seconds),
  ];
  return parts.filter(Boolean).join(" · ");
}
