import { messageOf, Refusal } from "../../../shared/refusal.ts";
import type { Core } from "../../core.ts";
import { assemble, type Assembled } from "../assemble.ts";
import type { Entry } from "../entry.ts";
import { readApart } from "../read-apart.ts";
import type { TimetableSettings } from "../settings.ts";
import type { Timetable } from "../timetable.ts";
import { watchTimetable, type PACE, type WatchedTimetable } from "../watch.ts";
import { namedZone, type Zone } from "../zone.ts";
import { EditStore, type StoredEdit } from "./edit-store.ts";
import { amended, type Edit } from "./edits.ts";

export interface CalendarOptions {
  pool: string;
  settings: TimetableSettings;
  timeZone: string;
  changed(this: void): void;
  pace?: typeof PACE;
}

/** A pool's classes: those of its timetable and its imports, under the edits that people made. No file is written. */
export class PoolCalendar {
  readonly options: CalendarOptions;
  readonly zone: Zone;
  readonly store: EditStore;
  readonly restored: Promise<void>;
  /** By the id of their edit: an import's classes, or why it can no longer be read. */
  readonly imports = new Map<number, Entry[] | string>();
  edits: StoredEdit[];
  /** The classes before and after the edits. */
  listed: Entry[] = [];
  entries: Entry[] = [];
  /** The name of the import that a class is from, by the class's id. */
  importOf = new Map<string, string>();
  /** What is known, even if that is not all. */
  shown!: Assembled;
  readonly #core: Core;
  readonly #watch: WatchedTimetable;

  constructor(core: Core, options: CalendarOptions) {
    const { pool, settings, timeZone, pace } = options;
    this.#core = core;
    this.options = options;
    this.zone = namedZone(timeZone);
    this.store = new EditStore(core.database, pool);
    this.edits = this.store.all();
    this.#watch = watchTimetable(core, pool, settings, timeZone, () => this.#rebuild(), pace);
    const imports = this.edits.map(async ({ id, edit }) => {
      if (edit.kind !== "import") return;
      const read = this.read(edit, this.store.bytesOf(id));
      this.imports.set(id, await read.then(({ entries }) => entries, messageOf));
    });
    this.restored = Promise.all([this.#watch.restored, ...imports]).then(() => this.#rebuild());
  }

  /** `undefined` while some classes are not known, which does not mean that there are none. */
  get current(): Timetable | undefined {
    if (!this.#watch.classes()) return undefined;
    return {
      between: (from, to) => {
        // As for a changed "terms". The pool then raises its alarm, and switches nothing off.
        const [fault] = this.#importFaults();
        if (fault) throw new Refusal(fault);
        return this.shown.between(from, to);
      },
    };
  }

  get faults(): string[] {
    return [this.#watch.fault() ?? [], this.#importFaults()].flat();
  }

  /** Without rooms of its own, an import is read for the pool's. */
  read({ name, rooms }: Extract<Edit, { kind: "import" }>, bytes: Buffer): ReturnType<typeof readApart> {
    const { settings, timeZone } = this.options;
    const chosen = rooms ? { rooms: rooms.length > 0 ? rooms : undefined } : { rooms: settings.room, someRooms: true };
    return readApart({ file: name, holds: "classes", timeZone, terms: settings.terms, ...chosen }, bytes);
  }

  /** Puts what has been stored in force. */
  commit(actor: string, summary: string): void {
    this.edits = this.store.all();
    for (const id of this.imports.keys()) if (!this.edits.some((each) => each.id === id)) this.imports.delete(id);
    this.#rebuild();
    this.#core.events.record({ kind: "timetable", actor, message: `pool ${this.options.pool}: ${actor} ${summary}` });
  }

  /** The classes of the timetable and the imports, each once. The timetable's copy counts, and then the latest. */
  merged(leftOut?: number): { listed: Entry[]; importOf: Map<string, string> } {
    const listed = [...(this.#watch.classes() ?? [])];
    const importOf = new Map<string, string>();
    const known = new Set(this.imports.size > 0 ? listed.map(({ id }) => id) : []);
    for (const { id, edit } of this.edits.toSorted((a, b) => b.time - a.time)) {
      const entries = this.imports.get(id);
      if (edit.kind !== "import" || id === leftOut || !Array.isArray(entries)) continue;
      for (const entry of entries.filter((each) => !known.has(each.id))) {
        known.add(entry.id);
        listed.push(entry);
        importOf.set(entry.id!, edit.name);
      }
    }
    return { listed, importOf };
  }

  close(): void {
    this.#watch.close();
  }

  #importFaults(): string[] {
    return [...this.imports.values()].flatMap((read) =>
      typeof read === "string" ? `an import can no longer be read, so import it again or undo it: ${read}` : [],
    );
  }

  #rebuild(): void {
    const { settings, timeZone, changed } = this.options;
    ({ listed: this.listed, importOf: this.importOf } = this.merged());
    this.entries = amended(this.listed, this.edits, this.zone);
    this.shown = assemble(this.entries, this.#watch.closures(), settings, timeZone);
    changed();
  }
}
