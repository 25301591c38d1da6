/** The tag that loaded the widget. The browser names it only while the script first runs. */
export const script = document.currentScript as HTMLScriptElement;

/** Addresses are relative to the script's own, so a path prefix needs no setting. */
export function address(path: string): string {
  return new URL(path, script.src).href;
}
