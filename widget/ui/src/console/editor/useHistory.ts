import { useState } from "preact/hooks";

const MAX_STEPS = 200;

type State<T> = { past: T[]; now: T; future: T[]; streak?: string };

/** A value with undo. Changes in a row of the same `streak`, such as typing, are one step. */
export function useHistory<T>(first: T) {
  const [{ past, now, future }, setState] = useState<State<T>>({
    past: [],
    now: first,
    future: [],
  });
  const change = (next: T, streak?: string) =>
    setState((state) => {
      if (JSON.stringify(next) === JSON.stringify(state.now)) return state;
      const goesOn = streak !== undefined && streak === state.streak;
      const past = goesOn ? state.past : [...state.past, state.now].slice(-MAX_STEPS);
      return { past, now: next, future: [], streak };
    });
  const [last, [following, ...later]] = [past.at(-1), future];
  return {
    now,
    change,
    undo:
      last && (() => setState({ past: past.slice(0, -1), now: last, future: [now, ...future] })),
    redo: following && (() => setState({ past: [...past, now], now: following, future: later })),
  };
}
