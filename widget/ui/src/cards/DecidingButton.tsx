import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useWords } from "../words/words";
import type { ButtonProps } from "./parts";

/** Longer than a double click, and than it takes to hold back a click that was on its way. */
const SETTLING_MS = 500;
/** The note covers part of the card, so it goes again. */
const NOTE_MS = 6000;
const SLIGHT_MOVE_PX = 8;

/**
 * A button that decides something. It takes a click or a tap only once it has stood still for a
 * moment, since an earlier one was meant for whatever was in its place before. It says so
 * when it passes one over.
 */
export function DecidingButton({ kind, onClick, ...props }: ButtonProps) {
  const t = useWords();
  const button = useRef<HTMLButtonElement>(null);
  const timer = useRef<number | undefined>(undefined);
  const [isSettling, setSettling] = useState(true);
  const [misses, setMisses] = useState(0);
  const wasStillAtPress = useRef<boolean | undefined>(undefined);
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
  useEffect(() => {
    const fading = misses ? setTimeout(() => setMisses(0), NOTE_MS) : undefined;
    return () => clearTimeout(fading);
  }, [misses]);
  const press = ({ target }: PointerEvent) => {
    wasStillAtPress.current = button.current?.contains(target as Node);
  };
  // `detail` counts the clicks in a row. It is 0 for a key, which goes by the focus and not by aim.
  const click = ({ detail }: MouseEvent) => {
    if (props.disabled) return;
    const isMeant = !detail || (detail === 1 && (wasStillAtPress.current ?? !isSettling));
    wasStillAtPress.current = undefined;
    setMisses(isMeant ? 0 : misses + 1);
    if (isMeant) onClick();
    else settle();
  };
  // While the button settles, the pointer goes through it to this.
  return (
    <span class="deciding" onPointerDownCapture={press} onClickCapture={click}>
      <button
        ref={button}
        type="button"
        class={`button ${kind ?? ""}`}
        aria-disabled={isSettling}
        onKeyDown={(event) =>
          event.repeat && /^(Enter| )$/.test(event.key) && event.preventDefault()
        }
        {...props}
      />
      {misses > 0 && (
        <small role="alert">{t("That came too soon to count. Look, and press again.")}</small>
      )}
    </span>
  );
}

/**
 * Tells of each move that a change to the page causes. Scrolling is the reader's own doing, but it
 * is reported a frame late, and so counts as a move if the page changes within that frame.
 */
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
