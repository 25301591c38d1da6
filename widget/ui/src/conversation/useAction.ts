import { useRef, useState } from "preact/hooks";

export type Action = {
  busy: boolean;
  error?: string;
  run: (work: () => Promise<unknown>) => Promise<void>;
};

/** One request at a time, with its failure kept for display. */
export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, "run">>({ busy: false });
  const inFlight = useRef(false);
  const run = async (work: () => Promise<unknown>) => {
    if (inFlight.current) return;
    inFlight.current = true;
    setState({ busy: true });
    try {
      await work();
      setState({ busy: false });
    } catch (error) {
      setState({ busy: false, error: (error as Error).message });
    } finally {
      inFlight.current = false;
    }
  };
  return { ...state, run };
}
