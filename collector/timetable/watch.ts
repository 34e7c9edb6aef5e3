import { createHash } from "node:crypto";
import { stat } from "node:fs/promises";
import { setTimeout as pause } from "node:timers/promises";
import { messageOf, Refusal } from "../../shared/refusal.ts";
import type { Core } from "../core.ts";
import type { Entry } from "./entry.ts";
import { partsOf, readingOf, type Part } from "./parts.ts";
import { readApart } from "./read-apart.ts";
import type { TimetableSettings } from "./settings.ts";
import { isUrl, nameOf, readSource } from "./source.ts";

const BROKEN_RULE = "wakeherd.broken-timetable";
const alertKeyOf = (pool: string): string => `${BROKEN_RULE}|${pool}`;
export const PACE = { lookMs: 1000, fetchMs: 15 * 60_000, retryMs: 60_000 };
const TABLES = [
  `CREATE TABLE timetables (
     pool TEXT NOT NULL, holds TEXT NOT NULL, source TEXT NOT NULL, bytes BLOB NOT NULL, PRIMARY KEY (pool, holds, source)
   ) STRICT`,
];

export interface WatchedTimetable {
  /** `undefined` only while the classes have never been read, which does not mean that there are none. */
  classes(): Entry[] | undefined;
  closures(): Entry[];
  /** What the alarm says, while there is one. */
  fault(): string | undefined;
  /** Ends once the copies from before a restart are in force again. */
  readonly restored: Promise<unknown>;
  close(): void;
}

interface Copy extends Part {
  /** A hash, which keeps a URL's secret out of the database. */
  id: string;
  bytes?: Buffer;
  entries?: Entry[];
  fault?: string | undefined;
}

const stateOf = (file: string): Promise<string> =>
  stat(file).then(({ ino, size, mtimeMs, ctimeMs }) => `${ino} ${size} ${mtimeMs} ${ctimeMs}`, messageOf);

/** A CSV file has no closing mark, but one that is the last copy up to the middle of a line was hardly edited so. */
function isCutShort(bytes: Buffer, before: Buffer | undefined): boolean {
  if (!before || bytes.length >= before.length || !before.subarray(0, bytes.length).equals(bytes)) return false;
  return !/[\r\n]/.test(
    before
      .toString("latin1", bytes.length - 2, bytes.length + 1)
      .replaceAll("\0", "")
      .slice(-2),
  );
}

/** Drops the copies and alerts of pools that are no longer in the config. */
export function forgetTimetables({ database, alerts }: Core, pools: readonly string[]): void {
  database.migrate("timetables", TABLES);
  const kept = JSON.stringify(pools);
  database.write(() => database.run("DELETE FROM timetables WHERE pool NOT IN (SELECT value FROM json_each(?))", kept));
  alerts.endOthers([BROKEN_RULE], pools.map(alertKeyOf), "withdrawn");
}

/** Keeps a pool's timetable up to date, and its last good copy in force while it cannot be read. */
export function watchTimetable(
  { database, alerts, events }: Core,
  pool: string,
  settings: TimetableSettings,
  timeZone: string,
  changed: () => void,
  pace = PACE,
): WatchedTimetable {
  database.migrate("timetables", TABLES);
  const key = alertKeyOf(pool);
  const closing = new AbortController();
  const copies = partsOf(settings).map((part): Copy => ({
    ...part,
    id: createHash("sha256").update(part.source).digest("hex"),
  }));
  const unread = new Set(copies);

  function report(): void {
    const faults = copies.filter(({ fault }) => fault);
    // An alert from before a restart stays until every part has been tried.
    if (faults.length === 0) return unread.size === 0 ? alerts.end(key, "resolved") : undefined;
    const standing = ({ entries, holds }: Copy): string =>
      entries ? "the last good copy stays in force" : `its ${holds} are not known`;
    const message = `pool ${pool}: ${faults.map((copy) => `${copy.fault} [${standing(copy)}]`).join("; ")}`;
    if (alerts.get(key)?.message !== message) events.record({ kind: "timetable", message }, "error");
    alerts.raise({ key, rule: BROKEN_RULE, level: "alarm", message });
  }

  /** Says whether the bytes are news. */
  async function take(copy: Copy, bytes: Buffer): Promise<boolean> {
    if (copy.bytes?.equals(bytes)) return false;
    const { entries } = await readApart(readingOf(copy, settings, timeZone), bytes);
    if (isCutShort(bytes, copy.bytes)) {
      throw new Refusal(
        `${nameOf(copy.source)}: it stops in the middle of a row; save it again, or end it with a line break`,
      );
    }
    Object.assign(copy, { bytes, entries });
    return true;
  }

  async function refresh(copy: Copy, isStill: () => Promise<boolean>): Promise<void> {
    const stop = new AbortController();
    const abort = (): void => stop.abort();
    closing.signal.addEventListener("abort", abort);
    let isNews = false;
    try {
      const bytes = await readSource(copy.source, stop);
      if (!(await isStill()) || closing.signal.aborted) return;
      isNews = await take(copy, bytes);
      if (closing.signal.aborted) return;
      copy.fault = undefined;
    } catch (error) {
      if (closing.signal.aborted) return;
      copy.fault = messageOf(error);
    } finally {
      closing.signal.removeEventListener("abort", abort);
    }
    unread.delete(copy);
    report();
    if (!isNews) return;
    database.writeSoon(`timetable ${pool} ${copy.holds} ${copy.id}`, () =>
      database.run("INSERT OR REPLACE INTO timetables VALUES (?, ?, ?, ?)", pool, copy.holds, copy.id, copy.bytes!),
    );
    events.record({ kind: "timetable", message: `pool ${pool}: read its ${copy.holds} from ${nameOf(copy.source)}` });
    changed();
  }

  const rest = (ms: number): Promise<boolean> =>
    pause(ms, true, { signal: closing.signal, ref: false }).catch(() => false);

  async function followUrl(copy: Copy): Promise<void> {
    do await refresh(copy, async () => true);
    while (await rest(copy.fault ? pace.retryMs : pace.fetchMs));
  }

  /** Looks instead of using inotify, which misses network filesystems, and reads only a file that has lain still. */
  async function followFile(copy: Copy): Promise<void> {
    let [seen, read, readAt] = [await stateOf(copy.source), "", 0];
    while (await rest(pace.lookMs)) {
      const state = await stateOf(copy.source);
      if (state === seen && (state !== read || (copy.fault && performance.now() - readAt > pace.retryMs))) {
        await refresh(copy, async () => state === (await stateOf(copy.source)));
        [read, readAt] = [state, performance.now()];
      }
      seen = state;
    }
  }

  const ids = JSON.stringify(copies.map(({ id }) => id));
  database.write(() =>
    database.run("DELETE FROM timetables WHERE pool = ? AND source NOT IN (SELECT value FROM json_each(?))", pool, ids),
  );
  const restored = copies.map(async (copy) => {
    const sql = "SELECT bytes FROM timetables WHERE pool = ? AND holds = ? AND source = ?";
    const stored = database.get<{ bytes: Uint8Array }>(sql, pool, copy.holds, copy.id);
    // If that fails the settings have changed since, and reading the source will say what is wrong.
    if (stored) await take(copy, Buffer.from(stored.bytes)).catch(() => {});
    if (!closing.signal.aborted) void (isUrl(copy.source) ? followUrl(copy) : followFile(copy));
  });
  report();
  return {
    classes: () => (copies[0] ? copies[0].entries : []),
    closures: () => copies.slice(1).flatMap(({ entries }) => entries ?? []),
    fault: () => alerts.get(key)?.message,
    restored: Promise.all(restored),
    close: () => closing.abort(),
  };
}
