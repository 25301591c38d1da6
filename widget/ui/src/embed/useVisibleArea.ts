import type { RefObject } from "preact";
import { useEffect } from "preact/hooks";

/** A phone's keyboard covers the page without resizing it. Tells the styles what is left in view. */
export function useVisibleArea(panel: RefObject<HTMLElement | null>): void {
  useEffect(() => {
    const view = visualViewport;
    const style = panel.current?.closest<HTMLElement>(".widget")?.style;
    if (!view || !style) return;
    const measure = () => {
      const isZoomed = view.scale > 1.01;
      style.setProperty("--visible-top", isZoomed ? null : `${view.offsetTop}px`);
      style.setProperty("--visible-height", isZoomed ? null : `${view.height}px`);
    };
    const mounted = new AbortController();
    view.addEventListener("resize", measure, mounted);
    view.addEventListener("scroll", measure, mounted);
    return () => mounted.abort();
  }, [panel]);
}
