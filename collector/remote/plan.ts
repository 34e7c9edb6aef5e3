import type { Cursor } from "./cursor.ts";
import type { Span } from "./ledger.ts";

const INTERVALS_PER_ROUND = 60;
const LONGEST_ROUND_MS = 600_000;
/** Prometheus and Mimir refuse what is an hour older than their newest sample, so nodes catch up side by side. */
const LEAD_MS = 1_200_000;

/**
 * Prometheus drops a whole request over one sample that it has or finds too old, so only like readings share one.
 * - `fresh`: never sent, and recent enough for any store.
 * - `repeat`: taken before, but perhaps lost with the store's memory.
 * - `doubt`: on their way when the collector stopped.
 * - `old`: never sent, and far behind the other nodes'.
 */
export type Kind = "fresh" | "repeat" | "doubt" | "old";

export interface Task extends Span {
  cursor: Cursor;
  kind: Kind;
  /** The cursor's count when this was planned. */
  disturbances: number;
}

export interface Outlook {
  resolutionMs: number;
  /** Readings before this time have had time to arrive. */
  cut: number;
  /** The latest time that was sent of any node. */
  front: number;
  waits(cursor: Cursor): ReturnType<Cursor["waits"]>;
}

export function kindAt({ at, marks }: Cursor, front: number): Kind {
  if (at < marks.done) return "repeat";
  if (at < marks.tried) return "doubt";
  return at < front - LEAD_MS ? "old" : "fresh";
}

/** What to send of each node in the next round, and whether another round should follow at once. */
export function planRound(cursors: Iterable<Cursor>, outlook: Outlook): { tasks: Task[]; more: boolean } {
  const { cut, front } = outlook;
  const ready: Cursor[] = [];
  let limit = cut;
  for (const cursor of cursors) {
    if (cursor.idle) continue;
    const waits = outlook.waits(cursor);
    if (!waits) ready.push(cursor);
    if (waits !== "aside" && cursor.marks.done >= front - LEAD_MS) limit = Math.min(limit, cursor.marks.done + LEAD_MS);
  }

  const longestMs = Math.min(INTERVALS_PER_ROUND * outlook.resolutionMs, LONGEST_ROUND_MS);
  const tasks: Task[] = [];
  let more = false;
  for (const cursor of ready) {
    const { node, at: from, marks, live } = cursor;
    const kind = kindAt(cursor, front);
    // What is in doubt goes exactly as it went before, since the store has either all of it or none.
    const end = kind === "repeat" ? marks.done : Math.min(limit, (live?.last ?? Infinity) + 1);
    const until = kind === "doubt" ? marks.tried : Math.min(end, from + longestMs);
    if (until <= from) continue;
    tasks.push({ cursor, node, from, until, kind, disturbances: cursor.disturbances });
    more ||= !live && until < cut;
  }
  return { tasks, more };
}
