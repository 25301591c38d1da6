import type { Entry } from "../conversation/timeline";
import { Icon } from "../shell/Icon";
import { Approval } from "./Approval";
import { InputRequest } from "./InputRequest";
import { AgentMessage, PersonMessage } from "./messages";
import { Outcome } from "./Outcome";
import { Check, Delivery, Execution, ToolResult } from "./results";

export function EntryView({ entry }: { entry: Entry }) {
  const { event } = entry;
  switch (event.type) {
    case "message":
      return event.role === "user" ? (
        <PersonMessage event={event} />
      ) : (
        <AgentMessage author={event.author} text={event.text} codeOnCard={entry.codeOnCard} />
      );
    case "approval_requested":
      return <Approval request={event} settled={entry.settled} />;
    case "input_requested":
      if (entry.askedInMessage) {
        return entry.given ? null : <p class="marker">Write your answer below</p>;
      }
      // The reply follows, and says more than the invitation to write one.
      if (event.kind === "feedback" && entry.given?.choice === null) return null;
      return <InputRequest request={event} given={entry.given} />;
    case "execution_finished":
      return <Execution event={event} />;
    case "check_finished":
      return <Check event={event} />;
    case "tool_finished":
      return <ToolResult event={event} />;
    case "files_written":
      return <Delivery event={event} />;
    case "run_finished":
      return <Outcome event={event} answer={entry.unseenAnswer} />;
    case "notice":
      return (
        <p class="notice verbatim">
          <Icon name="info" />
          {event.text}
        </p>
      );
    case "team_entered":
      return <p class="marker">Team {event.name} takes over</p>;
    case "team_left":
      return (
        <p class="marker">
          Team {event.name} hands back. {event.reason}
        </p>
      );
    default:
      return null;
  }
}
