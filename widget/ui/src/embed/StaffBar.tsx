import { useState } from "preact/hooks";
import { useAttempt, useDraft } from "../conversation/actions";
import { Icon } from "../conversation/Icon";
import { Problem } from "../conversation/parts";
import { useWords } from "../words/words";
import type { Chat } from "./chat";

type Props = { chat: Chat; onCall: () => void; onCancel: () => void };

/** The way to a person and the way back, which stays open since staff may go quiet. */
export function StaffBar({ chat, onCall, onCancel }: Props) {
  const t = useWords();
  const { handoff } = chat.timeline;
  const [offeredIn, setOfferedIn] = useState<string>();
  if (!handoff && (!chat.session?.handoff || chat.connection === "loading")) return null;
  const takesAddress = handoff && !handoff.hasAddress;
  const asksAddress = takesAddress && (handoff.takenBy ? offeredIn === chat.id : handoff.isMissed);
  const leave = handoff?.takenBy ? t("Back to the assistant") : t("Stop waiting for staff");
  // The two ways share a place, so a double click would take both.
  const go = ({ detail }: MouseEvent) => detail > 1 || (handoff ? onCancel() : onCall());
  return (
    <div class="staff-bar">
      {asksAddress && <AddressForm chat={chat} />}
      {takesAddress && handoff.takenBy && !asksAddress && (
        <button type="button" onClick={() => setOfferedIn(chat.id)}>
          {t("Leave an email address")}
        </button>
      )}
      <button type="button" onClick={go}>
        <Icon name={handoff ? "cross" : "person"} />
        {handoff ? leave : t("Talk to a person")}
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
