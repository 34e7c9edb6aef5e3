import type { Database } from "../storage/database.ts";
import type { PoolsConfig } from "./config.ts";
import type { Member } from "./member.ts";

/**
 * What pools must not forget in a restart: whose turn it is, and which nodes Wakeherd disabled in which manager. A
 * built-in manager is stored by its name, and the one from a pool's config as the empty text.
 */
export class PoolStore {
  readonly #database: Database;
  readonly #disabled: Set<string>;

  constructor(database: Database, pools: PoolsConfig) {
    this.#database = database;
    database.migrate("pools", [
      `CREATE TABLE pool_use (node TEXT PRIMARY KEY, used_ms INTEGER NOT NULL) STRICT;
       CREATE TABLE pool_disabled (manager TEXT NOT NULL, node TEXT NOT NULL, PRIMARY KEY (manager, node)) STRICT;`,
    ]);
    const pooled = JSON.stringify(Object.values(pools).flatMap(({ nodes }) => [...nodes]));
    const unpooled = "node NOT IN (SELECT value FROM json_each(?))";
    database.write(() => {
      database.run(`DELETE FROM pool_use WHERE ${unpooled}`, pooled);
      database.run(`DELETE FROM pool_disabled WHERE manager = '' AND ${unpooled}`, pooled);
    });
    const rows = database.all<{ manager: string; node: string }>("SELECT manager, node FROM pool_disabled");
    this.#disabled = new Set(rows.map(({ manager, node }) => `${manager}|${node}`));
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

  hasDisabled(manager: string, node: string): boolean {
    return this.#disabled.has(`${manager}|${node}`);
  }

  /** Notes that the node is about to be disabled, and throws if that cannot be stored. */
  claim(manager: string, node: string): void {
    const database = this.#database;
    database.writeOrRefuse(() => database.run("INSERT OR IGNORE INTO pool_disabled VALUES (?, ?)", manager, node));
    this.#disabled.add(`${manager}|${node}`);
  }

  release(manager: string, node: string): void {
    if (!this.#disabled.delete(`${manager}|${node}`)) return;
    this.#database.writeSoon(`pool disabled ${manager}|${node}`, () => {
      if (this.hasDisabled(manager, node)) return;
      this.#database.run("DELETE FROM pool_disabled WHERE manager = ? AND node = ?", manager, node);
    });
  }
}
