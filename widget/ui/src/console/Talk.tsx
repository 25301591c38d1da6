import { useMemo, useRef, useState } from "preact/hooks";
import { ActionsContext, useAttempt } from "../conversation/actions";
import { Composer } from "../conversation/Composer";
import { Problem } from "../conversation/parts";
import { Transcript } from "../conversation/Transcript";
import type { Timeline } from "../conversation/timeline";
import { may, post } from "./api";
import { actionsIn } from "./conversation";
import { encoded } from "./files";

export type Message = { text: string; files: Record<string, string> };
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
  const send = async () => {
    await onSend({ text, files: await encoded(files) });
    setText("");
    setFiles([]);
  };
  return (
    <ActionsContext.Provider value={actions}>
      <div class="talk">
        <Transcript key={`${id}${timeline.seq > 0}`} timeline={timeline} />
        <Problem failure={failure} />
        {may("ask") && (
          <Composer
            field={useRef<HTMLTextAreaElement>(null)}
            {...{ text, files, placeholder, busy }}
            onInput={setText}
            onAttach={(more) => setFiles([...files, ...more])}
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
