import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { size } from "../words/quantities";
import { useWords } from "../words/words";
import { Icon } from "./Icon";
import { IconButton } from "./parts";

/** Safari reports the Enter that confirms a composition only by this key code. */
const IME_KEY_CODE = 229;

type Props = {
  field: RefObject<HTMLTextAreaElement | null>;
  text: string;
  files: File[];
  placeholder: string;
  busy: boolean;
  /** The share of an upload that has been sent. */
  progress?: number;
  onInput: (text: string) => void;
  onAttach?: (files: File[]) => void;
  onDetach: (file: File) => void;
  onSend: () => void;
  onStop?: () => void;
};

export function Composer(props: Props) {
  const { field, text, files, busy, progress, onAttach, onStop } = props;
  const t = useWords();
  const picker = useRef<HTMLInputElement>(null);
  const canSend = !busy && (!!text.trim() || files.length > 0);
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
    if (canSend) props.onSend();
  };
  // Cells copied from a spreadsheet come as text and as a picture. The text is what was meant.
  const onPaste = (event: ClipboardEvent) => {
    const pasted = event.clipboardData;
    if (!onAttach || !pasted?.files.length || pasted.getData("text/plain").includes("\t")) return;
    event.preventDefault();
    onAttach([...pasted.files]);
  };
  return (
    <div class="composer">
      {files.length > 0 && (
        <ul class="attached">
          {files.map((file) => (
            <li key={file.name}>
              <Icon name="page" />
              <span dir="auto">{file.name}</span>
              <small>{size(t, file.size)}</small>
              <IconButton
                label={t("Remove {0}", file.name)}
                icon="cross"
                disabled={busy}
                onClick={() => props.onDetach(file)}
              />
            </li>
          ))}
        </ul>
      )}
      {progress !== undefined && <progress aria-label={t("Uploading")} value={progress} />}
      {onAttach && (
        <>
          <IconButton
            label={t("Attach files")}
            icon="clip"
            onClick={() => picker.current?.click()}
          />
          <input
            ref={picker}
            type="file"
            multiple
            hidden
            onChange={({ currentTarget: input }) => {
              onAttach([...(input.files ?? [])]);
              input.value = "";
            }}
          />
        </>
      )}
      <textarea
        ref={field}
        aria-label={t("Message")}
        dir={text ? "auto" : undefined}
        rows={1}
        enterkeyhint="send"
        placeholder={props.placeholder}
        value={text}
        onInput={(event) => props.onInput(event.currentTarget.value)}
        onKeyDown={onKeyDown}
        onPaste={onPaste}
      />
      {onStop && (
        <button type="button" class="stop" aria-label={t("Stop")} onClick={onStop}>
          <Icon name="stop" />
          <span>{t("Stop")}</span>
        </button>
      )}
      <IconButton
        kind="send"
        label={t("Send")}
        icon="send"
        disabled={!canSend}
        onClick={props.onSend}
      />
    </div>
  );
}
