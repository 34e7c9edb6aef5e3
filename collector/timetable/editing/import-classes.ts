import { Refusal } from "../../../shared/refusal.ts";
import { checkSize, sessionsOf, type Entry } from "../entry.ts";
import type { Session } from "../timetable.ts";
import { DAY, wallTimeOf } from "../zone.ts";
import type { PoolCalendar } from "./calendar.ts";
import { wallText } from "./class-form.ts";
import type { ImportJson } from "./json.ts";

const MOST_IMPORTS = 50;
const MOST_SHOWN = 100;
const STRIDE = 14 * DAY;
const LOOK_AHEAD = 2 * 366 * DAY;

export interface Upload {
  name: string;
  bytes: Buffer;
  rooms: string[] | null;
  dryRun: boolean;
}

function nextOf(entry: Entry, { shown }: PoolCalendar, now: number): Session | undefined {
  if (!entry.repeats) return sessionsOf([entry], now, Infinity)[0];
  for (let from = now; from < now + LOOK_AHEAD; from += STRIDE) {
    const [next] = sessionsOf([entry], from, from + STRIDE, shown.isHeld);
    if (next) return next;
  }
  return undefined;
}

/** Adds a file's classes to a pool's, in place of an earlier import of the same name. */
export async function importClasses(calendar: PoolCalendar, actor: string, upload: Upload): Promise<ImportJson> {
  const { name, bytes, dryRun } = upload;
  const edit = { kind: "import", name, rooms: upload.rooms } as const;
  const { entries, rooms } = await calendar.read(edit, bytes);
  const earlier = calendar.edits.find((each) => each.edit.kind === "import" && each.edit.name === name);
  if (!earlier && calendar.imports.size >= MOST_IMPORTS) {
    throw new Refusal(`the pool is at the limit of ${MOST_IMPORTS} imports; undo one that is past`);
  }
  const { listed } = calendar.merged(earlier?.id);
  const known = new Set(listed.map(({ id }) => id));
  const added = entries.filter(({ id }) => !known.has(id));
  checkSize(`the calendar with ${name}`, listed.concat(added));
  const before = calendar.imports.get(earlier?.id ?? NaN);
  const kept = new Set(entries.map(({ id }) => id));
  const dropped = Array.isArray(before) ? before.filter(({ id }) => !kept.has(id) && !known.has(id)).length : 0;

  if (!dryRun) {
    const summary = `imported ${name}, with ${entries.length} ${entries.length === 1 ? "class" : "classes"}`;
    calendar.imports.set(calendar.store.put({ id: earlier?.id, actor, summary, edit }, bytes), entries);
    calendar.commit(actor, summary);
  }
  const local = (instant: number): string => wallText(wallTimeOf(instant, calendar.zone));
  const classes = entries.slice(0, MOST_SHOWN).map((entry) => {
    const next = nextOf(entry, calendar, Date.now());
    const about = { title: entry.title, room: entry.room ?? "", seats: entry.seats ?? null };
    const flags = { repeats: entry.repeats !== undefined, known: known.has(entry.id) };
    return { ...about, ...flags, next: next ? { start: local(next.start), end: local(next.end) } : null };
  });
  const counts = { added: added.length, known: entries.length - added.length, dropped };
  return { imported: !dryRun, replaces: earlier !== undefined, ...counts, rooms, classes };
}
