import type { Gap } from "../history/source.ts";
import type { Database } from "../storage/database.ts";

/** A backup lacks the segments that were open or waiting to be stored when it was made. */
const UNSTORED_MS = 300_000;

/** The times between each backup and its restore, whose readings agents had dropped as stored. */
export class RestoreGaps {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
    database.migrate("restore gaps", [
      "CREATE TABLE restore_gaps (start INTEGER NOT NULL, end INTEGER NOT NULL) STRICT",
    ]);
  }

  /** Call it inside a write. Times are Unix ms. */
  add(madeAt: number, restoredAt: number): void {
    this.#database.run("INSERT INTO restore_gaps VALUES (?, ?)", madeAt - UNSTORED_MS, restoredAt);
  }

  all(): Gap[] {
    return this.#database.all('SELECT start AS "from", end AS "to" FROM restore_gaps ORDER BY start');
  }
}
