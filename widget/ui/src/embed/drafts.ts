import type { Drafts } from "../conversation/actions";
import type { Memory } from "../tag/memory";

const MAX_DRAFTS = 30;
const KEPT_MS = 7 * 24 * 3600_000;
const MESSAGE = "message";
const FILE_NAMES = "files";

/** Storage has no room for files, so they last as long as the page. Their names are stored. */
const attached = new Map<string, File[]>();

/** All that one user has typed in one conversation, and not yet sent. */
export class StoredDrafts implements Drafts {
  /** Storage is read once, so that another tab's typing never changes this one's. */
  readonly #values = new Map<string, unknown>();
  #files: File[];

  /** With no `scope` it is not yet known whose they are, and nothing is stored. */
  constructor(
    private readonly memory: Memory,
    private readonly scope?: string,
  ) {
    this.#files = attached.get(`${memory.key} ${scope}`) ?? [];
    for (const draft of this.#stored()) {
      if (draft.scope === scope) this.#values.set(draft.name, draft.value);
    }
  }

  get(name: string): unknown {
    return this.#values.get(name);
  }

  set(name: string, value: unknown): void {
    if (value === this.get(name)) return;
    this.#values.set(name, value);
    const { scope } = this;
    if (!scope) return;
    const drafts = this.#stored().filter((it) => it.scope !== scope || it.name !== name);
    if (value !== undefined) drafts.push({ scope, name, value, at: Date.now() });
    this.memory.keep({ drafts: drafts.slice(-MAX_DRAFTS) });
  }

  /** All that was typed on one card. */
  forget(card: string): void {
    for (const name of this.#values.keys()) {
      if (name.startsWith(`${card}/`)) this.set(name, undefined);
    }
  }

  get text(): string {
    return `${this.get(MESSAGE) ?? ""}`;
  }

  set text(text: string) {
    this.set(MESSAGE, text || undefined);
  }

  get files(): File[] {
    return this.#files;
  }

  set files(files: File[]) {
    const names = new Set([...this.lostFiles, ...files.map(({ name }) => name)]);
    this.set(FILE_NAMES, names.size ? [...names] : undefined);
    this.#files = files;
    if (this.scope) attached.set(`${this.memory.key} ${this.scope}`, files);
  }

  /** The names of those that were attached on an earlier page, and have not been again. */
  get lostFiles(): string[] {
    const names = (this.get(FILE_NAMES) ?? []) as string[];
    return names.filter((name) => !this.#files.some((file) => file.name === name));
  }

  /** Takes a message out of the box. Whatever was typed or attached since stays. */
  remove(text: string, files: File[]): void {
    const typed = this.text.trimStart();
    if (text && typed.startsWith(text)) this.text = typed.slice(text.length).trimStart();
    if (!this.text) this.set(FILE_NAMES, undefined);
    this.files = this.files.filter((file) => !files.includes(file));
  }

  moveTo(other: StoredDrafts): void {
    const { text, files } = this;
    [this.text, this.files] = ["", []];
    other.text = [other.text, text].filter(Boolean).join("\n");
    other.files = [...files, ...other.files];
  }

  #stored() {
    return (this.memory.recall().drafts ?? []).filter(({ at }) => Date.now() - at < KEPT_MS);
  }
}
