import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Icon } from "../conversation/Icon";
import { useWords } from "../words/words";

/** embed.css has the same query. */
export const coversThePage = () => matchMedia("(max-width: 520px), (max-height: 480px)").matches;

type Props = {
  open: boolean;
  /** The visitor or the page opened or closed it, so the focus may move. */
  asked: boolean;
  unread: boolean;
  onShow: (open: boolean) => void;
  children: ComponentChildren;
};

/** A bubble in the page's corner. The panel stays mounted when minimised, so nothing is lost. */
export function Launcher({ open, asked, unread, onShow, children }: Props) {
  const t = useWords();
  const dialog = useRef<HTMLDialogElement>(null);
  const bubble = useRef<HTMLButtonElement>(null);
  useLayoutEffect(() => {
    const box = dialog.current as HTMLDialogElement;
    if (!open) box.close();
    // Where it hides the page, the page must be out of a keyboard's and a screen reader's reach.
    else if (coversThePage() && !box.open) box.showModal();
    else box.open = true;
    if (asked)
      (open ? box.querySelector<HTMLElement>(".composer textarea") : bubble.current)?.focus();
  }, [open, asked]);
  const label = unread ? t("Open chat, which has news") : t("Open chat");
  return (
    <>
      <button
        ref={bubble}
        type="button"
        class={unread ? "bubble unread" : "bubble"}
        aria-label={open ? t("Close chat") : label}
        aria-expanded={open}
        onClick={() => onShow(!open)}
      >
        <Icon name={open ? "chevron" : "chat"} />
      </button>
      <dialog
        ref={dialog}
        aria-label={t("Chat")}
        onClose={() => dialog.current?.open || onShow(false)}
        onKeyDown={(event) => {
          if (event.key !== "Escape" || event.isComposing) return;
          event.preventDefault();
          onShow(false);
        }}
      >
        {children}
      </dialog>
    </>
  );
}
