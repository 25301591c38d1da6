const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 30_000;

/** The server was away or busy, and did not refuse the request itself. */
export function isOutage(failure: unknown): boolean {
  const { status = 0 } = failure as { status?: number };
  return status === 0 || status >= 500;
}

/** Tries until it works or is refused, with growing pauses. `onFailure` may throw to give up. */
export async function retried<Result>(
  work: () => Promise<Result>,
  onFailure: (error: Error, tries: number) => void,
): Promise<Result> {
  for (let tries = 1; ; tries++) {
    try {
      return await work();
    } catch (error) {
      onFailure(error as Error, tries);
      if (!isOutage(error)) throw error;
    }
    const pause = Math.min(FIRST_PAUSE_MS * 2 ** (tries - 1), LONGEST_PAUSE_MS);
    await new Promise((wake) => setTimeout(wake, pause));
  }
}

/** Imports a part of the bundle, however many tries it takes. */
export function imported<Part>(load: () => Promise<Part>, onFailure: () => void): Promise<Part> {
  let next = load;
  return retried(
    () => next(),
    ({ message }, tries) => {
      // A browser remembers that a module failed. Its error has the address, to ask for anew.
      const address = /https?:\S+\.js/.exec(message)?.[0];
      if (address) next = () => import(`${address}?try=${tries}`);
      onFailure();
    },
  );
}
