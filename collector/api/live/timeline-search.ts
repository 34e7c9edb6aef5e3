import type { NodeId } from "../../../shared/node.ts";
import type { FleetEvent } from "../../events.ts";
import { nextTurn, turnIsOver } from "../../history/turns.ts";
import type { Database } from "../../storage/database.ts";
import { wordsOf } from "./fleet-search.ts";

/** The log is read in stretches of this many events, so that a word that is nowhere does not hold up heartbeats. */
const STRETCH = 2000;

export interface TimelineFilter {
  search: string;
  kinds?: readonly string[];
  nodes?: readonly NodeId[];
  /** Unix ms, both included. */
  since?: number;
  until?: number;
  /** Events' ids, both left out. */
  after?: number;
  before?: number;
  limit: number;
}

/** The latest events that match, newest first. Every word must be in the message or the kind, in any letter case. */
export async function searchTimeline(
  database: Database,
  filter: TimelineFilter,
  signal: AbortSignal,
): Promise<FleetEvent[]> {
  const { kinds, nodes, since = 0, until = Number.MAX_SAFE_INTEGER, after = 0, before = Infinity, limit } = filter;
  const words = wordsOf(filter.search.toLowerCase());
  database.flush();
  const { first, last } = database.get<{ first: number | null; last: number | null }>(
    "SELECT (SELECT min(id) FROM events) AS first, (SELECT max(id) FROM events) AS last",
  )!;
  const bottom = Math.max(after + 1, first ?? 1);
  const sql = `SELECT id, kind || ' ' || (event ->> 'message') AS text FROM events
    WHERE id BETWEEN ? AND ? AND time BETWEEN ? AND ? AND ${nodes ? "node IN (SELECT value FROM json_each(?))" : "? IS NULL"}
      AND ${kinds ? "kind IN (SELECT value FROM json_each(?))" : "? IS NULL"}
    ORDER BY id DESC LIMIT ?`;
  const terms = [
    since,
    until,
    ...[nodes, kinds].map((list) => (list ? JSON.stringify(list) : null)),
    words.length > 0 ? STRETCH : limit,
  ];
  const ids: number[] = [];
  for (let top = Math.min(before - 1, last ?? 0); top >= bottom && ids.length < limit; top -= STRETCH) {
    if (turnIsOver()) await nextTurn();
    if (signal.aborted) return [];
    for (const { id, text } of database.all<{ id: number; text: string }>(
      sql,
      Math.max(bottom, top - STRETCH + 1),
      top,
      ...terms,
    )) {
      const lower = text.toLowerCase();
      if (words.every((word) => lower.includes(word))) ids.push(id);
    }
  }
  const rows = database.all<{ event: string; node: number | null }>(
    "SELECT event, node FROM events WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id DESC",
    JSON.stringify(ids.slice(0, limit)),
  );
  return rows.map((row) => ({ ...(JSON.parse(row.event) as FleetEvent), node: row.node ?? undefined }));
}
