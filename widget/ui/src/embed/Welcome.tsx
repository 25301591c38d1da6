import { useState } from "preact/hooks";
import { Icon } from "../conversation/Icon";
import type { Options } from "../tag/options";
import { useWords } from "../words/words";
import type { Chat } from "./chat";

type Props = { chat: Chat; look: Options; onPick: (task: string) => void };

export function Welcome({ chat, look, onPick }: Props) {
  const t = useWords();
  const [headline, ...more] = (look.greeting ?? t("How can we help?")).trim().split("\n");
  const teams = look.team ? [] : (chat.session?.teams ?? []);
  const [team, setTeam] = useState(chat.team);
  return (
    <div class="sheet welcome">
      <h3 dir="auto">{headline}</h3>
      <p class="verbatim" dir="auto">
        {more.join("\n")}
      </p>
      {teams.length > 1 && (
        <fieldset>
          <legend>{t("Choose a team")}</legend>
          {teams.map(({ name, description }, position) => (
            <label key={name} class="row">
              <input
                type="radio"
                name="team"
                checked={team ? team === name : !position}
                onChange={() => {
                  chat.team = name;
                  setTeam(name);
                }}
              />
              <span>
                <strong>{t(name)}</strong>
                <small dir="auto">{t(description ?? "")}</small>
              </span>
            </label>
          ))}
        </fieldset>
      )}
      {chat.session &&
        look.suggestions?.map((task) => (
          <button key={task} type="button" class="row" onClick={() => onPick(task)}>
            <span dir="auto">{task}</span>
            <Icon name="send" />
          </button>
        ))}
    </div>
  );
}
