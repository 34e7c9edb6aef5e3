import type { Database } from "../storage/database.ts";
import type { PoolsConfig } from "./config.ts";
import type { Member } from "./member.ts";

/** What pools must not forget in a restart: whose turn it is, and which nodes they disabled. */
export class PoolStore {
  readonly #database: Database;
  readonly #disabled: Set<string>;

  constructor(database: Database, pools: PoolsConfig) {
    this.#database = database;
    database.migrate("pools", [
      `CREATE TABLE pool_use (node TEXT PRIMARY KEY, used_ms INTEGER NOT NULL) STRICT;
       CREATE TABLE pool_disabled (node TEXT PRIMARY KEY) STRICT;`,
    ]);
    const pooled = JSON.stringify(Object.values(pools).flatMap(({ nodes }) => [...nodes]));
    database.write(() => {
      for (const table of ["pool_use", "pool_disabled"]) {
        database.run(`DELETE FROM ${table} WHERE node NOT IN (SELECT value FROM json_each(?))`, pooled);
      }
    });
    this.#disabled = new Set(database.all<{ node: string }>("SELECT node FROM pool_disabled").map(({ node }) => node));
  }

  usedMs(node: string): number {
    return this.#database.get<{ used_ms: number }>("SELECT used_ms FROM pool_use WHERE node = ?", node)?.used_ms ?? 0;
  }

  saveUse(pool: string, members: readonly Member[]): void {
    this.#database.writeSoon(`pool use ${pool}`, () => {
      for (const { name, usedMs } of members) {
        this.#database.run("INSERT OR REPLACE INTO pool_use VALUES (?, ?)", name, Math.round(usedMs));
      }
    });
  }

  hasDisabled(node: string): boolean {
    return this.#disabled.has(node);
  }

  /** Notes that a pool is about to disable the node, and throws if that cannot be stored. */
  claim(node: string): void {
    this.#database.writeOrRefuse(() => this.#database.run("INSERT OR IGNORE INTO pool_disabled VALUES (?)", node));
    this.#disabled.add(node);
  }

  release(node: string): void {
    if (!this.#disabled.delete(node)) return;
    this.#database.writeSoon(`pool disabled ${node}`, () => {
      this.#database.run("DELETE FROM pool_disabled WHERE node = ?", node);
    });
  }
}
