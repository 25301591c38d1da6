import { useMemo, useRef, useState } from "preact/hooks";
import { ActionsContext, useAttempt } from "../conversation/actions";
import { Composer } from "../conversation/Composer";
import { newKey } from "../conversation/key";
import { Problem } from "../conversation/parts";
import { Transcript } from "../conversation/Transcript";
import type { Timeline } from "../conversation/timeline";
import { may, post } from "./api";
import { actionsIn } from "./conversation";
import { encoded } from "./files";
import { HandoffControls } from "./pages/Handoffs";

export type Message = { text: string; files: Record<string, string>; key: string };
type Props = {
  id?: string;
  timeline: Timeline;
  placeholder: string;
  onSend: (message: Message) => Promise<unknown>;
};

/** A conversation as the widget shows it, with a box to write in. */
export function Talk({ id = "", timeline, placeholder, onSend }: Props) {
  const actions = useMemo(() => actionsIn(id), [id]);
  const { busy, failure, run } = useAttempt();
  const [text, setText] = useState("");
  const [files, setFiles] = useState<File[]>([]);
  // A draft keeps the reader that it was begun for, even if a colleague ends the hand-off.
  const meantFor = useRef(timeline.handoff);
  if (!text && !files.length) meantFor.current = timeline.handoff;
  const handoff = meantFor.current;
  // A retry has the same key, so a message whose answer was lost is not posted twice.
  const key = useMemo(newKey, [text, files]);
  const send = async () => {
    const message = { text, key, files: await encoded(files) };
    if (handoff) await post(`conversations/${id}/handoffs/${handoff.seq}/replies`, message);
    else await onSend(message);
    setText("");
    setFiles([]);
  };
  return (
    <ActionsContext.Provider value={actions}>
      <div class="talk">
        <Transcript key={`${id}${timeline.seq > 0}`} timeline={timeline} />
        <Problem failure={failure} />
        {timeline.handoff && may("approve") && (
          <HandoffControls id={id} handoff={timeline.handoff} />
        )}
        {may("ask") && (
          <Composer
            field={useRef<HTMLTextAreaElement>(null)}
            {...{ text, files, busy }}
            placeholder={handoff ? "Reply to the visitor" : placeholder}
            onInput={setText}
            onAttach={
              handoff?.takesFiles === false ? undefined : (more) => setFiles([...files, ...more])
            }
            onDetach={(file) => setFiles(files.filter((each) => each !== file))}
            onSend={() => run(send)}
            onStop={
              timeline.running ? () => run(() => post(`conversations/${id}/stop`)) : undefined
            }
          />
        )}
      </div>
    </ActionsContext.Provider>
  );
}
