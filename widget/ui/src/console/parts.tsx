/** What the console's pages are built from. */
import { type ComponentChildren, createContext } from "preact";
import { useContext, useEffect, useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Button } from "../cards/parts";
import { type Failure, useAttempt } from "../conversation/actions";
import { Problem } from "../conversation/parts";
import { capitalised, exactly, roughly } from "./format";
import { adjust } from "./route";

const TYPING_PAUSE_MS = 250;
const FIGURES =
  /^(Tokens|Cost|Runs|Verified|Completed|Rated|Good|Bad|Share|Failed|Stopped|Time|Actions)/;

type Parent = { children?: ComponentChildren };
type PageProps = Parent & {
  title: string;
  about?: ComponentChildren;
  tools?: ComponentChildren;
  failure?: Failure;
  fills?: boolean;
};

export function Page({ title, about, tools, failure, fills, children }: PageProps) {
  useEffect(() => {
    document.title = `${title} · Threadcrew`;
  }, [title]);
  return (
    <main class={fills ? "page fills" : "page"}>
      <header>
        <div>
          <h1 dir="auto">{title}</h1>
          {about && <p class="about">{about}</p>}
        </div>
        <div class="tools">{tools}</div>
      </header>
      <Problem failure={failure} />
      {children}
    </main>
  );
}

export function Table({ columns, children }: Parent & { columns: string[] }) {
  const table = useRef<HTMLTableElement>(null);
  // On a phone a row is a block, and each of its cells shows its column's name.
  useLayoutEffect(() => {
    for (const cell of table.current?.querySelectorAll("td") ?? []) {
      cell.dataset.column = columns[cell.cellIndex];
    }
  });
  return (
    <div class="sheet">
      <table ref={table}>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column} class={FIGURES.test(column) ? "end" : ""}>
                {column}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}

export function Empty({ title, children }: Parent & { title: string }) {
  return (
    <div class="empty">
      <strong>{title}</strong>
      <p>{children}</p>
    </div>
  );
}

export const Pill = ({ of, children }: Parent & { of: string }) => (
  <span class="pill" data-state={of}>
    {children ?? capitalised(of)}
  </span>
);

export const When = ({ time }: { time: string }) => (
  <time dateTime={time} title={exactly(time)}>
    {roughly(time)}
  </time>
);

type FieldProps = { label: string; hint?: string; children: (id: string) => ComponentChildren };

export function Field({ label, hint, children }: FieldProps) {
  const id = useId();
  return (
    <div class="labelled">
      <label for={id}>{label}</label>
      {children(id)}
      {hint && <small>{hint}</small>}
    </div>
  );
}

type InputProps = {
  label: string;
  hint?: string;
  name: string;
  type?: "text" | "password" | "number";
  placeholder?: string;
  required?: boolean;
  autocomplete?: string;
  defaultValue?: string;
};

export const Input = ({ label, hint, ...input }: InputProps) => (
  <Field label={label} hint={hint}>
    {(id) => <input id={id} {...(input as { name: string })} />}
  </Field>
);

/** A box whose text goes into the address, once typing pauses. */
export function Filter({ name, label, value = "" }: Record<"name" | "label", string> & Valued) {
  const [typed, setTyped] = useState(value);
  // The address may answer after more has been typed, so its echoes are not taken for news.
  const sent = useRef<string[]>([]);
  useLayoutEffect(() => {
    const echo = sent.current.indexOf(value);
    sent.current = echo < 0 ? [] : sent.current.slice(echo + 1);
    if (echo < 0) setTyped(value);
  }, [value]);
  useEffect(() => {
    if (typed === value) return;
    const timer = setTimeout(() => {
      sent.current.push(typed);
      adjust({ [name]: typed, cursor: null });
    }, TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [name, typed, value]);
  return (
    <input
      type="search"
      name={name}
      aria-label={label}
      placeholder={label}
      value={typed}
      onInput={(event) => setTyped(event.currentTarget.value)}
    />
  );
}

type Valued = { value?: string };

type PagerProps = { cursor?: string; next?: string | null; isEmpty?: boolean };

/** An older page that has emptied gives way to the newest, or it would seem that nothing is left. */
export function Pager({ cursor, next, isEmpty }: PagerProps) {
  useLayoutEffect(() => {
    if (cursor && isEmpty && !next) adjust({ cursor: null });
  }, [cursor, next, isEmpty]);
  return cursor || next ? (
    <div class="tools pager">
      {cursor && <Button onClick={() => adjust({ cursor: null })}>Newest</Button>}
      {next && <Button onClick={() => adjust({ cursor: next })}>Older</Button>}
    </div>
  ) : null;
}

type TabsProps<T> = { label: string; tabs: readonly T[]; open: T; onOpen: (tab: T) => void };

export function Tabs<T extends string>({ label, tabs, open, onOpen }: TabsProps<T>) {
  return (
    <fieldset class="tabs" aria-label={label}>
      {tabs.map((tab) => (
        <button key={tab} type="button" aria-pressed={tab === open} onClick={() => onOpen(tab)}>
          {tab}
        </button>
      ))}
    </fieldset>
  );
}

export const IsSignedIn = createContext(true);

export type Entered = { text: (name: string) => string; all: FormData };
type DialogProps = Parent & {
  title: string;
  /** With none, there is only something to read. */
  submit?: string;
  isGrave?: boolean;
  onSubmit?: (entered: Entered) => Promise<unknown>;
  onClose: () => void;
};

/** A form over the page. It closes once its work has succeeded, and shows why if not. */
export function Dialog({ title, submit, isGrave, onSubmit, onClose, children }: DialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const { busy, failure, run, forget } = useAttempt();
  // An open dialog makes all else inert, so it steps aside for the sign-in form and then returns.
  const isSignedIn = useContext(IsSignedIn);
  useLayoutEffect(() => {
    if (!isSignedIn) return dialog.current?.close();
    forget();
    dialog.current?.showModal();
  }, [isSignedIn]);
  const send = (event: SubmitEvent) => {
    event.preventDefault();
    const all = new FormData(event.currentTarget as HTMLFormElement);
    void run(async () => {
      await onSubmit?.({ all, text: (name) => `${all.get(name) ?? ""}`.trim() });
      onClose();
    });
  };
  return (
    <dialog ref={dialog} aria-label={title} onClose={isSignedIn ? onClose : undefined}>
      <form onSubmit={send}>
        <h2>{title}</h2>
        {children}
        <Problem failure={failure && { message: withLabels(failure.message, dialog.current) }} />
        <div class="tools">
          <Button onClick={onClose}>{submit ? "Cancel" : "Close"}</Button>
          {submit && (
            <button
              type="submit"
              class={`button ${isGrave ? "danger" : "primary"}`}
              disabled={busy}
              // The second half of a double click was meant for what opened the dialog.
              onClick={(event) => event.detail > 1 && event.preventDefault()}
            >
              {submit}
            </button>
          )}
        </div>
      </form>
    </dialog>
  );
}

/** The server begins a sentence about a field with its name, where the reader knows its label. */
function withLabels(message: string, form: Element | null): string {
  return message.replace(/(?<=^|\. )[a-z_]+(?=: | (is|must|has) )/g, (name) => {
    const field = form?.querySelector<HTMLInputElement>(`[id][name=${name}]`);
    return field?.labels?.[0]?.textContent ?? name;
  });
}

type AskProps = Omit<DialogProps, "onClose"> & { label: string; kind?: "primary" };

/** A button that opens a dialog. */
export function Ask({ label, kind, ...dialog }: AskProps) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Button kind={kind} onClick={() => setOpen(true)}>
        {label}
      </Button>
      {isOpen && <Dialog {...dialog} onClose={() => setOpen(false)} />}
    </>
  );
}
