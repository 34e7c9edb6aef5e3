import { EventEmitter } from "node:events";
import type { Log } from "../shared/log.ts";
import type { NodeId } from "../shared/node.ts";
import type { Database, SqlValue } from "./storage/database.ts";

const MOST_KEPT = 200_000;
const MOST_OLDER_OF_PEOPLE = 20_000;
/** Events wait in memory while the disk is full; past this many, the oldest give way. */
const MOST_WAITING = 20_000;
const WITH_UNSTORED = `(
  SELECT * FROM events UNION ALL
  SELECT value ->> 'id', value ->> 'time', value ->> 'kind', value ->> 'node', value FROM json_each(?)
  WHERE value ->> 'id' NOT IN (SELECT id FROM events))`;

export interface FleetEvent {
  id: number;
  /** Unix ms. */
  time: number;
  /** Such as `join`, `state`, `election`, `alert` or `rules`. */
  kind: string;
  node?: NodeId;
  /** Who asked for the change, if a person or an API token did. */
  actor?: string;
  message: string;
  /** JSON with the figures behind the message. */
  detail?: unknown;
}

export interface EventFilter {
  kind?: string;
  nodes?: readonly NodeId[];
  since?: number;
  actor?: string;
  /** Asks for the first events after this id, in place of the latest. */
  after?: number;
  limit: number;
}

/** What happened to the fleet, in order. Each event is also a line in the log. */
export class EventLog extends EventEmitter<{ event: [FleetEvent] }> {
  readonly #database: Database;
  readonly #log: Log;
  /** Those that wait for the disk, by their slot. */
  readonly #unstored = new Map<number, FleetEvent>();
  #lastId: number;

  constructor(database: Database, log: Log) {
    super();
    this.#database = database;
    this.#log = log;
    database.migrate("events", [
      `CREATE TABLE events (
         id INTEGER PRIMARY KEY, time INTEGER NOT NULL, kind TEXT NOT NULL, node INTEGER, event TEXT NOT NULL
       ) STRICT;
       CREATE INDEX events_by_node ON events (node, id);`,
    ]);
    this.#lastId = database.get<{ id: number | null }>("SELECT max(id) AS id FROM events")?.id ?? 0;
  }

  record(what: Omit<FleetEvent, "id" | "time">, level: keyof Log = "info"): void {
    const event = { id: ++this.#lastId, time: Date.now(), ...what };
    this.#log[level](event.message);
    if (!this.#database.isWaiting) this.#unstored.clear();
    this.#unstored.set(event.id % MOST_WAITING, event);
    this.#database.writeSoon(`event ${event.id % MOST_WAITING}`, () => {
      const { id, time, kind, node = null } = event;
      this.#database.run("INSERT INTO events VALUES (?, ?, ?, ?, ?)", id, time, kind, node, JSON.stringify(event));
      if (id % 1000 === 0) this.#prune(id - MOST_KEPT);
    });
    this.emit("event", event);
  }

  /** The latest events that match, oldest first. */
  list({ kind, nodes, since = 0, actor, after, limit }: EventFilter): FleetEvent[] {
    const unstored = this.#database.flush() ? [] : [...this.#unstored.values()];
    const tests: [sql: string, value: SqlValue][] = [["time >= ?", since]];
    if (after !== undefined) tests.push(["id > ?", after]);
    if (kind !== undefined) tests.push(["kind = ?", kind]);
    if (nodes) tests.push(["node IN (SELECT value FROM json_each(?))", JSON.stringify(nodes)]);
    if (actor !== undefined) tests.push(["event ->> 'actor' = ?", actor]);
    const where = tests.map(([sql]) => sql).join(" AND ");
    const rows = this.#database.all<{ event: string; node: number | null }>(
      `SELECT event, node FROM ${unstored.length > 0 ? WITH_UNSTORED : "events"}
       WHERE ${where} ORDER BY id ${after === undefined ? "DESC" : "ASC"} LIMIT ?`,
      ...(unstored.length > 0 ? [JSON.stringify(unstored)] : []),
      ...tests.map(([, value]) => value),
      limit,
    );
    if (after === undefined) rows.reverse();
    return rows.map((row) => ({ ...(JSON.parse(row.event) as FleetEvent), node: row.node ?? undefined }));
  }

  /** What people did is kept longer, since a node can cause events at will and must not push that out. */
  #prune(upTo: number): void {
    this.#database.run("DELETE FROM events WHERE id <= ? AND event ->> 'actor' IS NULL", upTo);
    const oldest = "SELECT id FROM events WHERE id <= ? ORDER BY id DESC LIMIT 1 OFFSET ?";
    this.#database.run(`DELETE FROM events WHERE id <= (${oldest})`, upTo, MOST_OLDER_OF_PEOPLE);
  }

  /** Hands one node's events to the node that replaces it. Call it inside a write. */
  reassign(from: NodeId, to: NodeId): void {
    this.#database.run("UPDATE events SET node = ? WHERE node = ?", to, from);
  }
}
