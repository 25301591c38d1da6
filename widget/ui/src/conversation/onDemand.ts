import { useLayoutEffect, useState } from "preact/hooks";
import { imported } from "./retries";

/** A hook that fetches a part on first use. It gives undefined until then, or null while it fails. */
export function onDemand<Part extends object>(load: () => Promise<Part>) {
  let part: Part | null | undefined;
  let isAskedFor = false;
  const users = new Set<(part?: Part | null) => void>();
  const tell = (news: Part | null) => {
    part = news;
    for (const user of users) user(news);
  };
  return (): Part | null | undefined => {
    const [known, setKnown] = useState(part);
    useLayoutEffect(() => {
      users.add(setKnown);
      if (!isAskedFor) void imported(load, () => tell(null)).then(tell);
      isAskedFor = true;
      return () => void users.delete(setKnown);
    }, []);
    return known;
  };
}

export const useCards = onDemand(() => import("../cards/cards"));
