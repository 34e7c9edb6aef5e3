import type { Database } from "../storage/database.ts";

type Holds = Record<string, number>;

/** How long each pending alert has held. Saved as a length of time, so that neither downtime nor a clock step adds to it. */
export class SavedHolds {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
    database.migrate("rule holds", [
      "CREATE TABLE rule_holds (id INTEGER PRIMARY KEY CHECK (id = 1), holds TEXT NOT NULL) STRICT",
    ]);
  }

  read(): Holds {
    return JSON.parse(this.#database.get<{ holds: string }>("SELECT holds FROM rule_holds")?.holds ?? "{}") as Holds;
  }

  /** `holds` is called as the write happens, so it agrees with the alerts that are written with it. */
  saveSoon(holds: () => Holds): void {
    this.#database.writeSoon("rule holds", () => {
      this.#database.run("INSERT OR REPLACE INTO rule_holds VALUES (1, ?)", JSON.stringify(holds()));
    });
  }
}
