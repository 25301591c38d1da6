export type Remembered = { token?: string; conversation?: string; open?: boolean };

/** What survives a reload. Where storage is blocked or full, it lasts as long as the page. */
export class Memory {
  private value: Remembered = {};

  constructor(private readonly key: string) {
    try {
      this.value = JSON.parse(localStorage.getItem(key) ?? "{}") ?? {};
    } catch {
      // Blocked or damaged: start with nothing.
    }
  }

  recall(): Remembered {
    return this.value;
  }

  keep(change: Remembered): void {
    this.value = { ...this.value, ...change };
    try {
      localStorage.setItem(this.key, JSON.stringify(this.value));
    } catch {
      // Blocked or full: `value` still holds it.
    }
  }
}
