import type { NodeId } from "../../shared/node.ts";
import type { Database } from "../storage/database.ts";

/** As many as a fleet can have, and more for each second of the backup's age, in case it was restored before. */
const SET_ASIDE = 100_000;

/**
 * The ids that nodes may have been given after the backup that this collector was restored from. They are never given
 * out again, so a certificate with one can only be such a node's, and lets it join once more without a token.
 */
export class LostJoins {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
    database.migrate("lost joins", [
      `CREATE TABLE lost_joins (first INTEGER NOT NULL, last INTEGER NOT NULL) STRICT;
       CREATE TABLE lost_joins_found (node INTEGER PRIMARY KEY, heir INTEGER NOT NULL) STRICT;`,
    ]);
  }

  has(node: NodeId): boolean {
    const sql = "SELECT 1 FROM lost_joins WHERE ? BETWEEN first AND last";
    return this.#database.get(sql, node) !== undefined && !this.isFound(node);
  }

  isFound(node: NodeId): boolean {
    return this.#database.get("SELECT 1 FROM lost_joins_found WHERE node = ?", node) !== undefined;
  }

  /** Call it inside a write. */
  found(node: NodeId, heir: NodeId): void {
    this.#database.run("INSERT OR IGNORE INTO lost_joins_found VALUES (?, ?)", node, heir);
  }

  /** The ids that these nodes had before they joined again. */
  formerIds(nodes: readonly NodeId[]): { former: NodeId; heir: NodeId }[] {
    const sql = "SELECT node AS former, heir FROM lost_joins_found WHERE heir IN (SELECT value FROM json_each(?))";
    return this.#database.all(sql, JSON.stringify(nodes));
  }

  /** Call it inside a write. */
  setAside(ageSeconds: number): void {
    const database = this.#database;
    const given = database.get<{ seq: number }>("SELECT seq FROM sqlite_sequence WHERE name = 'nodes'")?.seq ?? 0;
    const last = given + SET_ASIDE + ageSeconds;
    database.run("INSERT INTO lost_joins VALUES (?, ?)", given + 1, last);
    database.run("DELETE FROM sqlite_sequence WHERE name = 'nodes'");
    database.run("INSERT INTO sqlite_sequence VALUES ('nodes', ?)", last);
  }
}
