/** Three missed heartbeats. A dead connection often raises no error of its own. */
export const SILENCE_MS = 45_000;
export const UNREACHABLE = "Could not reach the server. Check your connection and try again.";

export class RequestFailed extends Error {
  constructor(
    message: string,
    readonly status = 0,
    readonly retryAt?: string,
  ) {
    super(message);
  }
}

/** The response if it is a success. Anything else is thrown as a `RequestFailed`. */
export async function succeeded(request: Promise<Response>): Promise<Response> {
  const response = await request.catch(() => undefined);
  if (response?.ok) return response;
  // An answer without our error shape came from a proxy, and says nothing about the request.
  const error = (await response?.json().catch(() => null))?.error;
  throw error?.message
    ? new RequestFailed(error.message, response?.status, error.retry_at)
    : new RequestFailed(UNREACHABLE);
}
