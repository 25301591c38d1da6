import { useLayoutEffect, useRef, useState } from "preact/hooks";

const NEAR_END_PX = 16;

/** Keeps the end in view until the reader scrolls up, and again once `returnOn` changes. */
export function useStickyScroll(returnOn: unknown) {
  const viewport = useRef<HTMLDivElement>(null);
  const content = useRef<HTMLDivElement>(null);
  const sticking = useRef(true);
  const [following, setFollowing] = useState(true);
  const toEnd = () => viewport.current?.scrollTo(0, viewport.current.scrollHeight);

  useLayoutEffect(() => {
    const view = viewport.current;
    if (!view || !content.current) return;
    let lastTop = view.scrollTop;
    let lastSize = 0;
    const notePosition = () => {
      const atEnd = view.scrollHeight - view.scrollTop - view.clientHeight < NEAR_END_PX;
      // Turning a phone or opening its keyboard also moves the view, and that is not the reader.
      const size = view.clientWidth * view.clientHeight;
      const scrolledUp = view.scrollTop < lastTop && size === lastSize;
      sticking.current = atEnd || (sticking.current && !scrolledUp);
      lastTop = view.scrollTop;
      lastSize = size;
      setFollowing(sticking.current);
    };
    const growth = new ResizeObserver(() => {
      if (sticking.current) view.scrollTop = view.scrollHeight;
      notePosition();
    });
    growth.observe(view);
    growth.observe(content.current);
    view.addEventListener("scroll", notePosition);
    return () => growth.disconnect();
  }, []);

  useLayoutEffect(() => {
    sticking.current = true;
    toEnd();
  }, [returnOn]);

  return { viewport, content, following, toEnd };
}
