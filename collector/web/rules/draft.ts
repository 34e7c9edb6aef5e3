import { signal, type Signal } from "@preact/signals";
import type { RuleFileJson } from "../../alerts/editing/json.ts";

const PREFIX = `wakeherd-draft ${location.pathname} `;

/** What is being typed, and the file as it was when that began. */
interface Typed {
  text: string;
  base: Pick<RuleFileJson, "text" | "version">;
}

/** By file. They outlast a visit to another page, and in the tab's storage a reload and a new login too. */
const unsaved = new Map<string, Typed>();

export const hasDraft = (name: string): boolean => unsaved.has(name) || sessionStorage.getItem(PREFIX + name) !== null;

addEventListener("beforeunload", (event) => unsaved.size > 0 && event.preventDefault());

function template(name: string): string {
  return `{
  "name": ${JSON.stringify(name.replace(/\.jsonc?$/i, ""))},
  "level": "warn",
  "conditions": {
    "all": [{ "fact": "cpu.busyPercent", "operator": "greaterThan", "value": 90 }],
  },
  "for": "5m",
  "message": "{node} is at {value}",
  "event": { "type": "notify" },
}
`;
}

/** One file in the editor. It follows the disk while nothing is typed, and never drops what is. */
export class Draft {
  readonly name: string;
  readonly disk = signal<RuleFileJson | undefined>(undefined);
  readonly typed: Signal<Typed | undefined>;

  constructor(name: string) {
    this.name = name;
    this.typed = signal(
      unsaved.get(name) ?? (JSON.parse(sessionStorage.getItem(PREFIX + name) ?? "null") as Typed | null) ?? undefined,
    );
  }

  get isEdited(): boolean {
    return this.typed.value?.text !== this.typed.value?.base.text;
  }

  get isInConflict(): boolean {
    return this.disk.value?.version !== this.typed.value?.base.version;
  }

  type(text: string): void {
    this.#set({ ...this.typed.value!, text });
  }

  /** Takes a text as an edit of the file as it is now. */
  rebase(text: string): void {
    const { text: onDisk, version } = this.disk.value!;
    this.#set({ text, base: { text: onDisk, version } });
  }

  discard(): void {
    const { text, version } = this.disk.value!;
    const start = version === null ? template(this.name) : text;
    this.#set({ text: start, base: { text: start, version } });
  }

  found(file: RuleFileJson): void {
    this.disk.value = file;
    if (!this.isEdited || (file.version !== null && file.text === this.typed.value!.text)) this.discard();
  }

  /** What was typed while the save was on its way stays. */
  saved(file: RuleFileJson): void {
    this.disk.value = file;
    this.rebase(this.typed.value!.text);
  }

  #set(typed: Typed): void {
    this.typed.value = typed;
    unsaved.delete(this.name);
    sessionStorage.removeItem(PREFIX + this.name);
    if (!this.isEdited) return;
    unsaved.set(this.name, typed);
    try {
      sessionStorage.setItem(PREFIX + this.name, JSON.stringify(typed));
    } catch {
      // It is over the storage's quota. The browser still asks before the tab is left.
    }
  }
}
