import { Refusal } from "../../../shared/refusal.ts";
import type { Database } from "../../storage/database.ts";
import type { Edit } from "./edits.ts";

const MOST_EDITS = 5000;

export interface StoredEdit {
  id: number;
  /** Unix ms. */
  time: number;
  actor: string;
  summary: string;
  edit: Edit;
}

/** One pool's edits. They outlast the pool's place in the config, so that a slip there loses no classes. */
export class EditStore {
  readonly #database: Database;
  readonly #pool: string;

  constructor(database: Database, pool: string) {
    this.#database = database;
    this.#pool = pool;
    database.migrate("class edits", [
      `CREATE TABLE class_edits (
         id INTEGER PRIMARY KEY AUTOINCREMENT, pool TEXT NOT NULL, time INTEGER NOT NULL, actor TEXT NOT NULL,
         summary TEXT NOT NULL, edit TEXT NOT NULL, bytes BLOB
       ) STRICT;
       CREATE INDEX class_edits_by_pool ON class_edits (pool);`,
    ]);
  }

  /** Oldest first. */
  all(): StoredEdit[] {
    const sql = "SELECT id, time, actor, summary, edit FROM class_edits WHERE pool = ? ORDER BY id";
    const rows = this.#database.all<Omit<StoredEdit, "edit"> & { edit: string }>(sql, this.#pool);
    return rows.map((row) => ({ ...row, edit: JSON.parse(row.edit) as Edit }));
  }

  /** The file of an import, as it was sent. */
  bytesOf(id: number): Buffer {
    return Buffer.from(
      this.#database.get<{ bytes: Uint8Array }>("SELECT bytes FROM class_edits WHERE id = ?", id)!.bytes,
    );
  }

  /** Replaces the edit of that id, or else adds one. Gives its id. */
  put(
    { id, actor, summary, edit }: Omit<StoredEdit, "id" | "time"> & { id?: number | undefined },
    bytes?: Buffer,
  ): number {
    const database = this.#database;
    const { count } = database.get<{ count: number }>(
      "SELECT count(*) AS count FROM class_edits WHERE pool = ?",
      this.#pool,
    )!;
    if (id === undefined && count >= MOST_EDITS) {
      throw new Refusal(`the pool is at the limit of ${MOST_EDITS} changes; undo some that are past, or import a file`);
    }
    const values = [id ?? null, this.#pool, Date.now(), actor, summary, JSON.stringify(edit), bytes ?? null];
    database.writeOrRefuse(() => {
      id = database.run("INSERT OR REPLACE INTO class_edits VALUES (?, ?, ?, ?, ?, ?, ?)", ...values).id;
    });
    return id!;
  }

  drop(ids: readonly number[]): void {
    const sql = "DELETE FROM class_edits WHERE id IN (SELECT value FROM json_each(?))";
    this.#database.writeOrRefuse(() => this.#database.run(sql, JSON.stringify(ids)));
  }
}
