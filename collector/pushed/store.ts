import type { Receipt } from "../../shared/checks/pushed.ts";
import type { NodeId } from "../../shared/node.ts";
import type { Database } from "../storage/database.ts";
import type { Group } from "./file.ts";

/** The last good content of the file, and each node's last receipt. */
export class PushStore {
  readonly #database: Database;
  readonly #receipts = new Map<NodeId, Receipt>();

  constructor(database: Database) {
    this.#database = database;
    database.migrate("pushed", [
      `CREATE TABLE pushed_groups (id INTEGER PRIMARY KEY, json TEXT NOT NULL) STRICT;
       CREATE TABLE pushed_receipts (node INTEGER PRIMARY KEY, json TEXT NOT NULL) STRICT;`,
    ]);
    for (const { node, json } of database.all<{ node: NodeId; json: string }>("SELECT * FROM pushed_receipts")) {
      this.#receipts.set(node, JSON.parse(json) as Receipt);
    }
  }

  groups(): Group[] {
    return JSON.parse(this.#database.get<{ json: string }>("SELECT json FROM pushed_groups")?.json ?? "[]") as Group[];
  }

  saveGroups(groups: readonly Group[]): void {
    this.#database.writeSoon("pushed groups", () => {
      this.#database.run("INSERT OR REPLACE INTO pushed_groups VALUES (1, ?)", JSON.stringify(groups));
    });
    this.#database.flush();
  }

  receiptOf(node: NodeId): Receipt | undefined {
    return this.#receipts.get(node);
  }

  /** Says whether that is news. */
  setReceipt(node: NodeId, receipt: Receipt | undefined): boolean {
    const json = JSON.stringify(receipt);
    if (json === JSON.stringify(this.#receipts.get(node))) return false;
    if (receipt) this.#receipts.set(node, receipt);
    else this.#receipts.delete(node);
    this.#database.writeSoon(`pushed receipt ${node}`, () => {
      if (receipt) this.#database.run("INSERT OR REPLACE INTO pushed_receipts VALUES (?, ?)", node, json);
      else this.#database.run("DELETE FROM pushed_receipts WHERE node = ?", node);
    });
    return true;
  }
}
