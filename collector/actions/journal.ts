import { inLots } from "../lots.ts";
import type { Database } from "../storage/database.ts";
import { isOpen, type ActionJson } from "./record.ts";
import type { Effects } from "./turn.ts";
import type { Saved } from "./world.ts";

const MOST_KEPT = 100_000;
/** Changes wait in memory while the disk is full; past this many entries, further ones are dropped. */
const MOST_WAITING = 50_000;

export interface LogFilter {
  ids?: readonly string[];
  nodes?: readonly string[];
  rule?: string;
  /** Only what is proposed or pending. */
  open?: boolean;
  /** Unix ms. */
  since?: number;
  limit: number;
}

const byId = (a: ActionJson, b: ActionJson): number => Number(a.id) - Number(b.id);

/** What an agent did on its own is logged later than it happened. Times are all in UTC, and so compare as texts. */
function inLogOrder(a: ActionJson, b: ActionJson): number {
  return a.time === b.time ? byId(a, b) : a.time < b.time ? -1 : 1;
}

/** The gate's state and the action log on disk. */
export class Journal {
  readonly #database: Database;
  /** The entries that wait for the disk, by id, so that the log is whole also while the disk is full. */
  readonly #waiting = new Map<string, ActionJson>();
  #prunedAt = 0;

  constructor(database: Database) {
    this.#database = database;
    database.migrate("actions", [
      `CREATE TABLE gate_state (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
       CREATE TABLE actions (
         id INTEGER PRIMARY KEY, time INTEGER NOT NULL, node TEXT NOT NULL, rule TEXT, open INTEGER NOT NULL,
         entry TEXT NOT NULL
       ) STRICT;
       CREATE INDEX actions_by_node ON actions (node, id);
       CREATE INDEX open_actions ON actions (id) WHERE open;
       CREATE TABLE local_actions (node INTEGER NOT NULL, key TEXT NOT NULL, id INTEGER NOT NULL, UNIQUE (node, key)) STRICT;`,
    ]);
  }

  saved(): Saved {
    const rows = this.#database.all<{ key: string; value: string }>("SELECT key, value FROM gate_state ORDER BY rowid");
    return new Map(rows.map(({ key, value }) => [key, JSON.parse(value)]));
  }

  /** Queues a turn's changes. They reach the disk together, with the database's next commit. */
  keep({ saves, entries }: Effects): void {
    const database = this.#database;
    for (const [key, value] of saves) {
      database.writeSoon(`gate ${key}`, () => {
        if (value === undefined) return void database.run("DELETE FROM gate_state WHERE key = ?", key);
        const sql = "INSERT INTO gate_state VALUES (?, ?) ON CONFLICT DO UPDATE SET value = excluded.value";
        database.run(sql, key, JSON.stringify(value));
      });
    }
    if (database.fault === undefined) this.#waiting.clear();
    for (const entry of entries) {
      if (database.fault && this.#waiting.size >= MOST_WAITING && !this.#waiting.has(entry.id)) continue;
      this.#waiting.set(entry.id, entry);
      database.writeSoon(`action ${entry.id}`, () => this.#store(entry));
    }
  }

  hasLocal(node: number, key: string): boolean {
    return this.#database.get("SELECT 1 FROM local_actions WHERE node = ? AND key = ?", node, key) !== undefined;
  }

  keepLocal(node: number, key: string, id: string): void {
    this.#database.writeSoon(`local action ${node} ${key}`, () => {
      this.#database.run("INSERT OR IGNORE INTO local_actions VALUES (?, ?, ?)", node, key, Number(id));
    });
  }

  /** The latest entries that match, oldest first. */
  list({ ids, nodes, rule, open, since = 0, limit }: LogFilter): ActionJson[] {
    if (this.#database.flush()) this.#waiting.clear();
    const among = (column: string, list: unknown): string =>
      list ? `${column} IN (SELECT value FROM json_each(?))` : "? IS NULL";
    const rows = this.#database.all<{ entry: string }>(
      `SELECT entry FROM actions WHERE ${among("id", ids)} AND ${among("node", nodes)}
         AND rule IS coalesce(?, rule) AND ${open ? "open" : "true"} AND time >= ? ORDER BY id DESC LIMIT ?`,
      ids ? JSON.stringify(ids.map(Number)) : null,
      nodes ? JSON.stringify(nodes) : null,
      rule ?? null,
      since,
      limit,
    );
    const stored = rows.map(({ entry }) => JSON.parse(entry) as ActionJson).filter(({ id }) => !this.#waiting.has(id));
    const [wantedIds, wantedNodes] = [ids && new Set(ids), nodes && new Set(nodes)];
    const waiting = [...this.#waiting.values()].filter(
      (entry) =>
        (wantedIds?.has(entry.id) ?? true) &&
        (wantedNodes?.has(entry.node) ?? true) &&
        entry.rule === (rule ?? entry.rule) &&
        (!open || isOpen(entry)) &&
        Date.parse(entry.time) >= since,
    );
    return [...stored, ...waiting].sort(byId).slice(-limit).sort(inLogOrder);
  }

  /** The entries of any number of ids, oldest first. */
  async find(ids: readonly string[]): Promise<ActionJson[]> {
    const found = await inLots(ids, (lot) => this.list({ ids: lot, limit: lot.length }));
    return [...new Map(found.map((entry) => [entry.id, entry])).values()].sort(inLogOrder);
  }

  #store(entry: ActionJson): void {
    const id = Number(entry.id);
    const open = Number(isOpen(entry));
    const values = [id, Date.parse(entry.time), entry.node, entry.rule, open, JSON.stringify(entry)];
    this.#database.run("INSERT OR REPLACE INTO actions VALUES (?, ?, ?, ?, ?, ?)", ...values);
    if (id - this.#prunedAt < 1000) return;
    this.#prunedAt = id;
    this.#database.run("DELETE FROM actions WHERE id <= ? AND open = 0", id - MOST_KEPT);
    this.#database.run("DELETE FROM local_actions WHERE id <= ?", id - MOST_KEPT);
  }
}
