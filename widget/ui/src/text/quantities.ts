export function count(amount: number, noun: string): string {
  return `${amount.toLocaleString("en")} ${noun}${amount === 1 ? "" : "s"}`;
}

export function duration(seconds: number): string {
  if (seconds < 0.1) return "<0.1 s";
  if (seconds >= 120) return `${Math.round(seconds / 60)} min`;
  return `${Number(seconds.toPrecision(seconds < 1 ? 1 : seconds < 100 ? 2 : 3))} s`;
}

export function size(bytes: number): string {
  if (bytes < 2 ** 10) return `${bytes} B`;
  if (bytes < 2 ** 20) return `${Math.round(bytes / 2 ** 10)} KB`;
  return `${(bytes / 2 ** 20).toFixed(1)} MB`;
}

export function dollars(amount: number): string {
  return `$${amount.toFixed(amount < 0.1 ? 4 : 2)}`;
}
