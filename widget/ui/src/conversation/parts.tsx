/** Small pieces that messages and cards share. */
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { soon } from "../words/quantities";
import { useWords } from "../words/words";
import type { Failure } from "./actions";
import { Icon, type IconName } from "./Icon";

type FoldProps = { summary: ComponentChildren; open?: boolean; children: ComponentChildren };

export function Fold({ summary, open, children }: FoldProps) {
  return (
    <details open={open}>
      <summary>
        <Icon name="chevron" />
        {summary}
      </summary>
      {children}
    </details>
  );
}

type OutputProps = { children: ComponentChildren; kind?: "stderr" | "live" };

export function Output({ children, kind }: OutputProps) {
  const box = useRef<HTMLPreElement>(null);
  // The line that matters in an error, or in a program that is running, is its last.
  useLayoutEffect(() => {
    if (kind) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [kind, children]);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, also by keyboard.
    <pre ref={box} class={`output ${kind ?? ""}`} dir="ltr" tabIndex={0}>
      {children}
    </pre>
  );
}

export function Problem({
  failure,
  children,
}: {
  failure?: Failure;
  children?: ComponentChildren;
}) {
  const t = useWords();
  return failure ? (
    <p class="problem" role="alert">
      <Icon name="info" />
      <span dir="auto">
        {t(failure.message)}{" "}
        {failure.retryAt && t("You can go on from {0}, your time.", soon(t, failure.retryAt))}
        {children}
      </span>
    </p>
  ) : null;
}

type IconButtonProps = {
  label: string;
  icon: IconName;
  kind?: string;
  disabled?: boolean;
  "aria-pressed"?: boolean;
  onClick: () => void;
};

export function IconButton({ label, icon, kind = "quiet", ...props }: IconButtonProps) {
  return (
    <button type="button" class={kind} aria-label={label} title={label} {...props}>
      <Icon name={icon} />
    </button>
  );
}
