const SPANS: [Intl.RelativeTimeFormatUnit, number][] = [
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
];
const RELATIVE_SECONDS = 7 * 86_400;
const relative = new Intl.RelativeTimeFormat("en", { style: "short" });
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

export const count = (number: number) => compact.format(number);
export const capitalised = (word: string) => word.charAt(0).toUpperCase() + word.slice(1);
export const counted = (number: number, noun: string) =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export function dollars(usd: number): string {
  return `$${usd.toFixed(usd && usd < 0.1 ? 4 : 2)}`;
}

/** `usd` is the part of the cost that is known. */
export function cost(usd: number | null, isWhole: boolean): string {
  if (isWhole) return dollars(usd ?? 0);
  return usd ? `at least ${dollars(usd)}` : "unknown";
}

export function span(seconds: number): string {
  if (seconds >= 7200) return `${(seconds / 3600).toFixed(1)} h`;
  if (seconds >= 120) return `${Math.round(seconds / 60)} min`;
  if (seconds < 1) return `${Math.ceil(seconds * 1000)} ms`;
  return `${seconds < 10 ? Number(seconds.toFixed(1)) : Math.round(seconds)} s`;
}

export function exactly(time: string): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
}

export function roughly(time: string): string {
  const seconds = (Date.parse(time) - Date.now()) / 1000;
  if (Math.abs(seconds) > RELATIVE_SECONDS) {
    return new Date(time).toLocaleDateString(undefined, { dateStyle: "medium" });
  }
  const fit = SPANS.find(([, size]) => Math.abs(seconds) >= size);
  if (!fit) return seconds > 5 ? "within a minute" : "just now";
  return relative.format(Math.trunc(seconds / fit[1]), fit[0]);
}

const PLATFORMS: Record<string, string> = {
  admin: "Operator",
  oidc: "Console",
  local: "Terminal",
  key: "API",
  api: "API",
  mcp: "MCP",
};

/** A person's id begins with where they came from. */
export function platformOf(personId: string): string {
  const [prefix = ""] = personId.split(":");
  return PLATFORMS[prefix] ?? capitalised(prefix);
}
