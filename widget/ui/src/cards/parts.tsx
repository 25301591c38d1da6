/** What the cards are built from. */
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useDraft } from "../conversation/actions";
import { Icon, type IconName } from "../conversation/Icon";
import { useWords, type Words } from "../words/words";
import { DecidingButton } from "./DecidingButton";

export type Status = {
  tone: "ask" | "good" | "bad" | "warn" | "plain";
  icon: IconName;
  title: string;
};

type CardProps = Status & {
  label: string;
  aside?: string;
  tinted?: boolean;
  children?: ComponentChildren;
};

export function Card({ label, tone, icon, title, aside, tinted, children }: CardProps) {
  // A button vanishes once it has been used. The card takes the focus, so Tab goes on from here.
  const keepFocus = ({ target, currentTarget }: MouseEvent) => {
    if ((target as Element).closest(".actions button")) {
      (currentTarget as HTMLElement).focus({ preventScroll: true });
    }
  };
  return (
    // biome-ignore lint/a11y/useSemanticElements: a fieldset is for the controls of a form.
    <div
      class={`card ${tone} ${tinted ? "tinted" : ""}`}
      role="group"
      aria-label={label}
      tabIndex={-1}
      onClickCapture={keepFocus}
    >
      <div class="headline">
        <span class="badge">
          <Icon name={icon} />
        </span>
        <strong>{title}</strong>
        {aside && <small>{aside}</small>}
      </div>
      {children}
    </div>
  );
}

export function waitingForStaff(t: Words): Status {
  return { tone: "ask", icon: "clock", title: t("Waiting for approval") };
}

export function StaffNote() {
  return <p>{useWords()("Our staff will review this. You can leave and come back later.")}</p>;
}

export type ButtonProps = {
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
    // A draft that comes back with a page load must not take the focus from the page.
    if (!navigator.userActivation.isActive) return;
    field.current?.setSelectionRange(0, 0);
    field.current?.focus();
  }, []);
  return field;
}

type NoteFormProps = {
  /** The name under which its text is kept until it is sent. */
  draft: string;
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
  const t = useWords();
  const [text, setText] = useDraft(props.draft, "");
  const disabled = props.busy || (props.required && !text.trim());
  return (
    <>
      <label class="field">
        {props.label}
        <textarea
          ref={useFocusedField()}
          dir="auto"
          rows={2}
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
        />
      </label>
      <div class="actions">
        <DecidingButton
          kind={props.kind}
          disabled={disabled}
          onClick={() => props.onSubmit(text.trim())}
        >
          {props.submit}
        </DecidingButton>
        <Button onClick={props.onCancel}>{t("Cancel")}</Button>
      </div>
    </>
  );
}
