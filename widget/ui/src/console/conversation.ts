/** Feeds the widget's conversation components from the console's routes. */
import { useEffect, useState } from "preact/hooks";
import { type Actions, type Failure, useAttempt } from "../conversation/actions";
import type { Delta, Event } from "../conversation/events";
import { EMPTY, fold, type Timeline } from "../conversation/timeline";
import { API, get, LIVE_MS, may, post, request } from "./api";

export type Summary = {
  id: string;
  owner: string;
  owner_name: string;
  title: string;
  team: string;
  status: string;
  is_private: boolean;
  runs: number;
  tokens: number;
  unpriced_tokens: number;
  usd: number | null;
  created_at: string;
  active_at: string;
};

export function actionsIn(id: string, onDone?: () => void): Actions {
  const act = async (path: string, body: object) => {
    await post(`conversations/${id}/${path}`, body);
    onDone?.();
  };
  return {
    decide: (approvalId, decision) => act(`approvals/${approvalId}`, decision),
    answer: (requestId, choice, text) => act(`inputs/${requestId}`, { choice, text }),
    rate: may("ask")
      ? (run, rating, comment) => act(`runs/${run}/rating`, { rating, comment })
      : undefined,
    file: async ({ sha256 }) => (await request(`conversations/${id}/files/${sha256}`)).blob(),
  };
}

/** The events of a request's run that came before it. They never change, so they are read once. */
export function useRun(id: string, { run, seq }: Event) {
  const [events, setEvents] = useState<Event[]>();
  const { failure, run: attempt } = useAttempt();
  const load = () =>
    attempt(async () => {
      const found: Event[] = [];
      await readOn(id, 0, (page) =>
        found.push(...page.filter((it) => it.run === run && it.seq < seq)),
      );
      setEvents(found);
    });
  useEffect(() => void load(), []);
  return { events, failure, retry: load };
}

async function readOn(id: string, after: number, take: (page: Event[]) => void): Promise<void> {
  const page = await get<{ events: Event[]; more: boolean }>(eventsPath(id, after));
  take(page.events);
  if (page.more) await readOn(id, page.events.at(-1)?.seq ?? after, take);
}

const eventsPath = (id: string, after: number) => `conversations/${id}/events?after=${after}`;

/** It streams only while the tab is in view, as a browser has few connections to a host. */
export function useTimeline(id?: string): { timeline: Timeline; failure?: Failure } {
  const [state, setState] = useState<{ timeline: Timeline; failure?: Failure }>({
    timeline: EMPTY,
  });
  useEffect(() => {
    let timeline = EMPTY;
    let stream: EventSource | undefined;
    let timer: number | undefined;
    let round = 0;
    setState({ timeline });
    if (!id) return;
    const hangUp = () => {
      stream?.close();
      clearTimeout(timer);
      return ++round;
    };
    const retry = () => {
      hangUp();
      timer = setTimeout(connect, LIVE_MS);
    };
    const connect = async () => {
      const own = hangUp();
      try {
        await readOn(id, timeline.seq, (page) => {
          timeline = page.reduce(fold, timeline);
        });
        if (own !== round) return;
      } catch (failure) {
        if (own !== round) return;
        setState({ timeline, failure: failure as Failure });
        return retry();
      }
      setState({ timeline });
      if (document.hidden) return;
      stream = new EventSource(API + eventsPath(id, timeline.seq));
      stream.onerror = retry;
      stream.onmessage = ({ data }) => {
        timeline = fold(timeline, JSON.parse(data) as Event | Delta);
        setState({ timeline });
      };
    };
    void connect();
    document.addEventListener("visibilitychange", connect);
    return () => {
      hangUp();
      document.removeEventListener("visibilitychange", connect);
    };
  }, [id]);
  return state;
}
