/** A part of its own: everything that shows work, fetched when the first card appears. */
import type { Entry } from "../conversation/timeline";
import { addStyles } from "../styles/sheet";
import { Action } from "./Action";
import { Approval } from "./Approval";
import styles from "./cards.css";
import { Files } from "./Files";
import { InputRequest } from "./InputRequest";
import { Outcome } from "./Outcome";
import { Check, Delivery, Execution, ToolResult } from "./results";

export { NoteForm } from "./parts";

addStyles(styles);

export function CardView({ entry }: { entry: Entry }) {
  const { event } = entry;
  switch (event.type) {
    case "message":
    case "handoff_message":
      return <Files files={event.files} previews="pictures" />;
    case "approval_requested":
      return <Approval {...entry} event={event} />;
    case "input_requested":
      return <InputRequest {...entry} event={event} />;
    case "execution_finished":
      return <Execution event={event} />;
    case "action_finished":
      return <Action event={event} />;
    case "check_finished":
      return <Check event={event} />;
    case "tool_finished":
      return <ToolResult event={event} />;
    case "files_written":
      return <Delivery event={event} />;
    case "run_finished":
      return <Outcome {...entry} event={event} />;
    default:
      return null;
  }
}
