import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { useDraft } from "../conversation/actions";
import type { CodeFile } from "../conversation/events";
import { useSpans } from "../highlight/useSpans";
import { Code, numberedLines } from "../text/Code";
import { hasInvisible, reveal } from "../text/invisible";
import { useWords } from "../words/words";
import { Button, useFocusedField } from "./parts";

export type Edit = Pick<CodeFile, "path" | "code">;

type Props = {
  /** The name under which the edit is kept until it is approved or cancelled. */
  draft: string;
  files: CodeFile[];
  approveButtons: (edit?: Edit) => ComponentChildren;
  onCancel: () => void;
  children: ComponentChildren;
};

/** An edit changes one file. The others stay in view, since the approval covers them too. */
export function Editor({ draft, files, approveButtons, onCancel, children }: Props) {
  const t = useWords();
  const [edit, setEdit] = useDraft<Edit | undefined>(draft, undefined);
  const [path, setPath] = useState(edit?.path ?? files[0]?.path);
  const cancel = () => {
    setEdit(undefined);
    onCancel();
  };
  return (
    <>
      {files.length > 1 && (
        <label class="field">
          {t("File to edit")}
          <select
            value={path}
            disabled={!!edit}
            onChange={(event) => setPath(event.currentTarget.value)}
          >
            {files.map((file) => (
              <option key={file.path} value={file.path}>
                {file.path}
              </option>
            ))}
          </select>
        </label>
      )}
      {files.map((file) =>
        file.path === path ? (
          <CodeField
            key={file.path}
            {...file}
            {...edit}
            onInput={(code) => setEdit(code === file.code ? undefined : { path, code })}
          />
        ) : (
          <Code key={file.path} title={file.path} language={file.language} code={file.code} />
        ),
      )}
      {children}
      <div class="actions">
        {approveButtons(edit)}
        <Button onClick={cancel}>{t("Cancel")}</Button>
      </div>
    </>
  );
}

/** A plain text area, with transparent letters, over the same code in colour. */
function CodeField(props: CodeFile & { onInput: (code: string) => void }) {
  const t = useWords();
  const { path, language, code, onInput } = props;
  return (
    <>
      <figure class="code editing">
        <figcaption>
          <span>{reveal(path)}</span>
          <small>{t("Your version is what runs")}</small>
        </figcaption>
        <div class="layers" dir="ltr">
          <pre aria-hidden="true">{numberedLines(useSpans(code, language), (text) => text)}</pre>
          <textarea
            ref={useFocusedField()}
            aria-label={t("Code of {0}", path)}
            spellcheck={false}
            autocapitalize="off"
            autocomplete="off"
            value={code}
            onInput={(event) => onInput(event.currentTarget.value)}
            onKeyDown={keepIndent}
          />
        </div>
      </figure>
      {hasInvisible(code) && (
        <p class="caution">{t("This holds invisible characters, which the editor cannot mark.")}</p>
      )}
    </>
  );
}

/** Tab is left to move the focus. `execCommand` is the only way to type that can be undone. */
function keepIndent(event: KeyboardEvent): void {
  if (event.key !== "Enter" || event.isComposing) return;
  const { value, selectionStart } = event.target as HTMLTextAreaElement;
  const line = value.slice(0, selectionStart).split("\n").pop() ?? "";
  const indent = /^[ \t]*/.exec(line)?.[0] + (line.endsWith(":") ? "    " : "");
  if (document.execCommand("insertText", false, `\n${indent}`)) event.preventDefault();
}
