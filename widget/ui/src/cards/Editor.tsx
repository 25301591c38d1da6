import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { CodeFile } from "../server/events";
import { Code } from "../text/Code";
import { hasInvisible, reveal } from "../text/invisible";
import { Button, useFocusedField } from "./parts";

const MAX_ROWS = 22;

type Edit = Pick<CodeFile, "path" | "code">;

type Props = {
  files: CodeFile[];
  busy: boolean;
  onApprove: (edit?: Edit) => void;
  onCancel: () => void;
  children: ComponentChildren;
};

/** An edit changes one file. The others stay in view, since the approval covers them too. */
export function Editor({ files, busy, onApprove, onCancel, children }: Props) {
  const [path, setPath] = useState(files[0]?.path);
  const [edit, setEdit] = useState<Edit>();
  return (
    <>
      {files.length > 1 && (
        <label class="field">
          File to edit
          <select disabled={!!edit} onChange={(event) => setPath(event.currentTarget.value)}>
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
            path={file.path}
            code={(edit ?? file).code}
            onInput={(code) => setEdit(code === file.code ? undefined : { path, code })}
          />
        ) : (
          <Code key={file.path} title={file.path} language={file.language} code={file.code} />
        ),
      )}
      {children}
      <div class="actions">
        <Button kind="primary" disabled={busy} onClick={() => onApprove(edit)}>
          Approve
        </Button>
        <Button onClick={onCancel}>Cancel</Button>
      </div>
    </>
  );
}

function CodeField({ path, code, onInput }: Edit & { onInput: (code: string) => void }) {
  return (
    <>
      <figure class="code editing">
        <figcaption>
          <span>{reveal(path)}</span>
          <small>Your version is what runs</small>
        </figcaption>
        <textarea
          ref={useFocusedField()}
          aria-label={`Code of ${path}`}
          dir="ltr"
          rows={Math.min(code.split("\n").length + 1, MAX_ROWS)}
          spellcheck={false}
          autocapitalize="off"
          value={code}
          onInput={(event) => onInput(event.currentTarget.value)}
        />
      </figure>
      {hasInvisible(code) && (
        <p class="caution">This holds invisible characters, which the editor cannot mark.</p>
      )}
    </>
  );
}
