/** Where the console is, kept in the address so that any view can be linked to. */
import { useEffect, useState } from "preact/hooks";
import { type Query, withQuery } from "./api";

export type Route = { page: string; query: Record<string, string | undefined> };

export const link = (page: string, query: Query = {}) => `#/${withQuery(page, query)}`;

export function go(page: string, query: Query = {}): void {
  location.hash = link(page, query);
}

/** Changes the view without adding a step for the Back button. */
export function adjust(changes: Query): void {
  const { page, query } = current();
  location.replace(link(page, { ...query, ...changes }));
}

export function useRoute(): Route {
  const [route, setRoute] = useState(current);
  useEffect(() => {
    const follow = () => setRoute(current());
    follow();
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return route;
}

function current(): Route {
  const [page, query] = location.hash.slice(2).split("?");
  return { page: page || "conversations", query: Object.fromEntries(new URLSearchParams(query)) };
}
