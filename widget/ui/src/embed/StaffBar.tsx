import { useAttempt, useDraft } from "../conversation/actions";
import { Icon } from "../conversation/Icon";
import { Problem } from "../conversation/parts";
import { useWords } from "../words/words";
import type { Chat } from "./chat";

type Props = { chat: Chat; onCall: () => void; onCancel: () => void };

/** The way to a person and, until one comes, the way back. */
export function StaffBar({ chat, onCall, onCancel }: Props) {
  const t = useWords();
  const { handoff } = chat.timeline;
  if (handoff ? handoff.takenBy : !chat.session?.handoff || chat.connection === "loading") {
    return null;
  }
  return (
    <div class="staff-bar">
      {handoff?.isMissed && !handoff.hasAddress && <AddressForm chat={chat} />}
      <button type="button" onClick={handoff ? onCancel : onCall}>
        <Icon name={handoff ? "cross" : "person"} />
        {handoff ? t("Stop waiting for staff") : t("Talk to a person")}
      </button>
    </div>
  );
}

function AddressForm({ chat }: { chat: Chat }) {
  const t = useWords();
  const { busy, failure, run } = useAttempt();
  const [address, setAddress] = useDraft("handoff/address", "");
  const send = (event: SubmitEvent) => {
    event.preventDefault();
    void run(() => chat.leaveAddress(address));
  };
  return (
    // The server's rule counts, since a browser's refuses addresses such as jörg@example.de.
    <form onSubmit={send} noValidate>
      <label>
        <small>{t("Your email, if staff may write to you")}</small>
        <input
          type="email"
          autocomplete="email"
          dir="ltr"
          value={address}
          onInput={(event) => setAddress(event.currentTarget.value)}
        />
      </label>
      <button type="submit" disabled={busy}>
        {t("Leave address")}
      </button>
      <Problem failure={failure} />
    </form>
  );
}
