import { useEffect, useRef, useState } from "preact/hooks";
import type { Memory } from "../server/memory";
import { Icon } from "./Icon";
import { Panel } from "./Panel";

/** A bubble in the page's corner. The panel stays mounted when minimised, so nothing is lost. */
export function Launcher({ memory }: { memory: Memory }) {
  const [open, setOpen] = useState(memory.recall().open ?? false);
  // Reopening after a reload must not take the focus from the page.
  const [clicked, setClicked] = useState(false);
  const bubble = useRef<HTMLButtonElement>(null);
  const show = (open: boolean) => {
    memory.keep({ open });
    setOpen(open);
    setClicked(true);
  };
  useEffect(() => {
    if (clicked && !open) bubble.current?.focus();
  }, [clicked, open]);
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it hears Escape from the controls inside.
    <div
      class={open ? "floating open" : "floating"}
      style={useVisibleArea()}
      onKeyDown={(event) => event.key === "Escape" && !event.isComposing && show(false)}
    >
      <Panel hidden={!open} takeFocus={clicked} onMinimise={() => show(false)} />
      <button
        ref={bubble}
        type="button"
        class="bubble"
        aria-label={open ? "Close chat" : "Open chat"}
        aria-expanded={open}
        onClick={() => show(!open)}
      >
        <Icon name={open ? "chevron" : "chat"} />
      </button>
    </div>
  );
}

/** A phone's keyboard covers the page without resizing it. This is the part left in view. */
function useVisibleArea(): Record<string, string> {
  const [area, setArea] = useState({});
  useEffect(() => {
    const view = visualViewport;
    const measure = () =>
      setArea({ "--visible-top": `${view?.offsetTop}px`, "--visible-height": `${view?.height}px` });
    view?.addEventListener("resize", measure);
    view?.addEventListener("scroll", measure);
  }, []);
  return area;
}
