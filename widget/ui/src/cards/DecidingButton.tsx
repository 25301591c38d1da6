import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { ButtonProps } from "./parts";

/** Longer than a double click, and than it takes to hold back a click that was on its way. */
const SETTLING_MS = 500;
const SLIGHT_MOVE_PX = 8;

/**
 * A button that decides something. It takes a click or a tap only once it has stood still for a
 * moment, since an earlier one was meant for whatever was in its place before.
 */
export function DecidingButton({ kind, onClick, ...props }: ButtonProps) {
  const button = useRef<HTMLButtonElement>(null);
  const timer = useRef<number | undefined>(undefined);
  const [isSettling, setSettling] = useState(true);
  const settle = () => {
    setSettling(true);
    clearTimeout(timer.current);
    timer.current = setTimeout(() => setSettling(false), SETTLING_MS);
  };
  useLayoutEffect(() => {
    settle();
    const stopWatching = whenDisplaced(button.current as Element, settle);
    return () => {
      stopWatching();
      clearTimeout(timer.current);
    };
  }, []);
  // `detail` counts the clicks in a row. It is 0 for a key, which goes by the focus and not by aim.
  const click = ({ detail }: MouseEvent) =>
    detail > 1 || (detail && isSettling) ? settle() : onClick();
  return (
    <button
      ref={button}
      type="button"
      class={`button ${kind ?? ""}`}
      aria-disabled={isSettling}
      onClick={click}
      onKeyDown={(event) => event.repeat && /^(Enter| )$/.test(event.key) && event.preventDefault()}
      {...props}
    />
  );
}

/** Tells of each move that a change to the page causes. Scrolling is the reader's own doing. */
function whenDisplaced(element: Element, tell: () => void): () => void {
  const root = element.getRootNode();
  let place = element.getBoundingClientRect();
  const note = () => {
    place = element.getBoundingClientRect();
  };
  const compare = () => {
    const { x, y } = place;
    note();
    if (Math.hypot(place.x - x, place.y - y) > SLIGHT_MOVE_PX) tell();
  };
  const changes = new MutationObserver(compare);
  changes.observe(root, { subtree: true, childList: true, characterData: true, attributes: true });
  const listening = new AbortController();
  const options = { capture: true, signal: listening.signal };
  root.addEventListener("load", compare, options);
  root.addEventListener("scroll", note, options);
  addEventListener("scroll", note, options);
  addEventListener("resize", note, options);
  return () => {
    changes.disconnect();
    listening.abort();
  };
}
