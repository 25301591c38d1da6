import type { Receipt } from "../conversation/events";
import type { Words } from "./words";

export function duration(t: Words, seconds: number): string {
  if (seconds >= 120) return t("{0} min", Math.round(seconds / 60));
  return t(
    "{0} s",
    seconds < 10 ? Math.max(Math.round(seconds * 10) / 10, 0.1) : Math.round(seconds),
  );
}

export function size(t: Words, bytes: number): string {
  if (bytes < 2 ** 10) return t("{0} B", bytes);
  if (bytes < 2 ** 20) return t("{0} KB", Math.round(bytes / 2 ** 10));
  return t("{0} MB", Math.round((10 * bytes) / 2 ** 20) / 10);
}

export function moment(t: Words, time: string): string {
  return new Date(time).toLocaleString(t.lang, { dateStyle: "medium", timeStyle: "short" });
}

export function soon(t: Words, time: string): string {
  return new Date(time).toLocaleString(t.lang, {
    weekday: "long",
    hour: "numeric",
    minute: "2-digit",
  });
}

export function spending(t: Words, receipt: Receipt): string {
  const { steps, attempts, tokens, cached_tokens, unpriced_tokens, usd, seconds } = receipt;
  const known = usd && `$${usd.toFixed(usd < 0.1 ? 4 : 2)}`;
  const unpriced = usd === null ? tokens : unpriced_tokens;
  const parts = [
    steps > 1 && t("{0} steps", steps),
    attempts > 1 && t("{0} attempts", attempts),
    tokens && t("{0} tokens", tokens),
    cached_tokens && t("{0} cached", cached_tokens),
    !unpriced ? known : known ? t("at least {0}", known) : t("cost unknown"),
    seconds && duration(t, seconds),
  ];
  return parts.filter(Boolean).join(" · ");
}
