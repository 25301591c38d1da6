import type { RefObject } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { Icon } from "./Icon";

/** Safari reports the Enter that confirms a composition only by this key code. */
const IME_KEY_CODE = 229;

type Props = {
  field: RefObject<HTMLTextAreaElement | null>;
  text: string;
  placeholder: string;
  busy: boolean;
  onInput: (text: string) => void;
  onSend: () => void;
  onStop?: () => void;
};

export function Composer({ field, text, placeholder, busy, onInput, onSend, onStop }: Props) {
  useLayoutEffect(() => {
    const box = field.current;
    if (!box) return;
    box.style.height = "";
    if (text) box.style.height = `${box.scrollHeight}px`;
  }, [field, text]);

  const onKeyDown = (event: KeyboardEvent) => {
    const composing = event.isComposing || event.keyCode === IME_KEY_CODE;
    if (event.key !== "Enter" || event.shiftKey || composing) return;
    event.preventDefault();
    onSend();
  };
  return (
    <div class="composer">
      <textarea
        ref={field}
        aria-label="Message"
        dir="auto"
        rows={1}
        enterkeyhint="send"
        placeholder={placeholder}
        value={text}
        onInput={(event) => onInput(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      {onStop && (
        <button type="button" class="stop" onClick={onStop}>
          <Icon name="stop" />
          Stop
        </button>
      )}
      <button
        type="button"
        class="send"
        aria-label="Send"
        disabled={busy || !text.trim()}
        onClick={onSend}
      >
        <Icon name="send" />
      </button>
    </div>
  );
}
