/** What the cards are built from. */
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Icon, type IconName } from "../shell/Icon";

export type Status = {
  tone: "ask" | "good" | "bad" | "warn" | "plain";
  icon: IconName;
  title: string;
};

type CardProps = Status & { label: string; aside?: string; children?: ComponentChildren };

export function Card({ label, tone, icon, title, aside, children }: CardProps) {
  // A button vanishes once it has been used. The card takes the focus, so Tab goes on from here.
  const keepFocus = ({ target, currentTarget }: MouseEvent) => {
    if ((target as Element).closest(".actions button")) {
      (currentTarget as HTMLElement).focus({ preventScroll: true });
    }
  };
  return (
    <section class={`card ${tone}`} aria-label={label} tabIndex={-1} onClickCapture={keepFocus}>
      <header>
        <span class="badge">
          <Icon name={icon} />
        </span>
        <strong>{title}</strong>
        {aside && <small>{aside}</small>}
      </header>
      {children}
    </section>
  );
}

export function Fold({ summary, children }: { summary: string; children: ComponentChildren }) {
  return (
    <details>
      <summary>
        <Icon name="chevron" />
        {summary}
      </summary>
      {children}
    </details>
  );
}

export function Output({ children, error }: { children: ComponentChildren; error?: boolean }) {
  const box = useRef<HTMLPreElement>(null);
  // The line that matters in an error is usually its last.
  useLayoutEffect(() => {
    if (error) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [error]);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, also by keyboard.
    <pre ref={box} class={error ? "output stderr" : "output"} dir="ltr" tabIndex={0}>
      {children}
    </pre>
  );
}

export function Problem({ text }: { text?: string }) {
  return text ? (
    <p class="problem" role="alert">
      <Icon name="info" />
      {text}
    </p>
  ) : null;
}

type ButtonProps = {
  kind?: "primary" | "danger";
  disabled?: boolean;
  onClick: () => void;
  children: ComponentChildren;
};

export function Button({ kind, ...props }: ButtonProps) {
  return <button type="button" class={`button ${kind ?? ""}`} {...props} />;
}

/** A field that takes the focus as it appears. `autofocus` works only once in a page's life. */
export function useFocusedField() {
  const field = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    field.current?.setSelectionRange(0, 0);
    field.current?.focus();
  }, []);
  return field;
}

type NoteFormProps = {
  label: string;
  submit: string;
  kind: ButtonProps["kind"];
  required?: boolean;
  busy: boolean;
  onSubmit: (text: string) => void;
  onCancel: () => void;
};

/** Asks for a few words to go with a decision. */
export function NoteForm(props: NoteFormProps) {
  const [text, setText] = useState("");
  const disabled = props.busy || (props.required && !text.trim());
  return (
    <>
      <label class="field">
        {props.label}
        <textarea
          ref={useFocusedField()}
          rows={2}
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
        />
      </label>
      <div class="actions">
        <Button kind={props.kind} disabled={disabled} onClick={() => props.onSubmit(text.trim())}>
          {props.submit}
        </Button>
        <Button onClick={props.onCancel}>Cancel</Button>
      </div>
    </>
  );
}
