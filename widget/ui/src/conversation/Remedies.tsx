import { link } from "../text/Markdown";
import { useWords } from "../words/words";
import { useActions } from "./actions";

/** What is left to do when the fault is not the reader's. */
export function Remedies({ onRetry }: { onRetry?: () => void }) {
  const t = useWords();
  const { contact } = useActions();
  if (!onRetry && !contact) return null;
  return (
    <span class="remedies">
      {onRetry && (
        <button type="button" onClick={onRetry}>
          {t("Try again")}
        </button>
      )}
      {contact && link(contact, [t("Contact us")])}
    </span>
  );
}
