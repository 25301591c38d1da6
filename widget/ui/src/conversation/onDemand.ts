import { useLayoutEffect, useState } from "preact/hooks";

/** A hook that fetches a part on first use. It gives undefined until then, and null on failure. */
export function onDemand<Part extends object>(load: () => Promise<Part>) {
  let loaded: Part | undefined;
  return (): Part | null | undefined => {
    const [part, setPart] = useState<Part | null | undefined>(loaded);
    useLayoutEffect(() => {
      if (loaded) return setPart(loaded);
      load().then(
        (arrived) => {
          loaded = arrived;
          setPart(arrived);
        },
        () => setPart(null),
      );
    }, []);
    return part;
  };
}

export const useCards = onDemand(() => import("../cards/cards"));
