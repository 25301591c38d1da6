/** All that a conversation's components ask of whoever shows them. They know of no server. */
import { createContext } from "preact";
import { useContext, useRef, useState } from "preact/hooks";
import type { File, Rating } from "./events";

export type Decision =
  | { decision: "approve"; code?: string; path?: string; rest_of_run?: boolean }
  | { decision: "deny"; reason?: string };

export interface Actions {
  decide(approvalId: string, decision: Decision): Promise<void>;
  answer(requestId: string, choice: string, text?: string): Promise<void>;
  /** Missing for a reader who may not. */
  rate?(run: number, rating: Rating, comment?: string): Promise<void>;
  file(file: File): Promise<Blob>;
}

export const ActionsContext = createContext<Actions>(undefined as never);
export const useActions = () => useContext(ActionsContext);

/** Why an action failed, in English, and when a limit that it met resets. */
export type Failure = { message: string; retryAt?: string };

export type Attempt = {
  busy: boolean;
  failure?: Failure;
  run: (work: () => Promise<unknown>) => Promise<void>;
  forget: () => void;
};

/** One request at a time, with its failure kept for display. */
export function useAttempt(): Attempt {
  const [state, setState] = useState<Pick<Attempt, "busy" | "failure">>({ busy: false });
  const inFlight = useRef(false);
  const run = async (work: () => Promise<unknown>) => {
    if (inFlight.current) return;
    inFlight.current = true;
    setState({ busy: true });
    try {
      await work();
      setState({ busy: false });
    } catch (error) {
      setState({ busy: false, failure: error as Failure });
    } finally {
      inFlight.current = false;
    }
  };
  return { ...state, run, forget: () => setState(({ busy }) => ({ busy })) };
}
