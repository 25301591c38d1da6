import { useEffect, useState } from "preact/hooks";
import type { Failure } from "../conversation/actions";
import { Problem } from "../conversation/parts";
import { retried } from "../conversation/retries";
import { moment } from "../words/quantities";
import { useWords } from "../words/words";
import type { Chat, Past } from "./chat";

export function History({ chat, onPick }: { chat: Chat; onPick: (id: string) => void }) {
  const t = useWords();
  const [past, setPast] = useState<Past[]>();
  const [failure, setFailure] = useState<Failure>();
  useEffect(() => {
    let isWanted = true;
    const note = (error: Error) => {
      if (!isWanted) throw error;
      setFailure(error);
    };
    retried(() => chat.past(), note).then(setPast, setFailure);
    return () => {
      isWanted = false;
    };
  }, [chat]);
  return (
    <div class="sheet">
      <h3>{t("Past conversations")}</h3>
      <Problem failure={past ? undefined : failure} />
      {past?.length === 0 && <p>{t("There are none yet.")}</p>}
      {past?.map(({ id, title, at }) => (
        <button
          key={id}
          type="button"
          class="row"
          aria-current={id === chat.id}
          onClick={() => onPick(id)}
        >
          <span>
            <span class="title" dir="auto">
              {title}
            </span>
            <small>{moment(t, at)}</small>
          </span>
        </button>
      ))}
    </div>
  );
}
