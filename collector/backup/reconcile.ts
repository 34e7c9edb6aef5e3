import { rmSync, statSync } from "node:fs";
import type { Log } from "../../shared/log.ts";
import type { Pause } from "../actions/checks.ts";
import { EventLog } from "../events.ts";
import { Database } from "../storage/database.ts";
import { RestoreGaps } from "./gaps.ts";
import { LostJoins } from "./lost-joins.ts";

/** More than a domain draws between a backup and its restore, with one more for each second of that. */
const EPOCHS_SKIPPED = 1_000_000;
const silent: Log = { info() {}, warn() {}, error() {} };

/** Fits a backup's database to a fleet that has gone on since. */
export function reconcile(path: string, madeAt: string, now: number): void {
  const ageSeconds = Math.max(0, Math.floor((now - Date.parse(madeAt)) / 1000));
  const database = new Database(path, silent);
  try {
    const lostJoins = new LostJoins(database);
    const gaps = new RestoreGaps(database);
    const message = `the collector was restored from a backup of ${madeAt}`;
    new EventLog(database, silent).record({ kind: "restore", message });
    // Whatever pause, silence or label has held actions back since the backup is gone.
    const pause: Pause = { by: "wakeherd restore", reason: message, since: now };
    database.writeOrRefuse(() => {
      lostJoins.setAside(ageSeconds);
      gaps.add(Date.parse(madeAt), now);
      // Agents remember later appointments than the backup's, and no epoch may have two holders.
      const skipping =
        "json_set(record, '$.serial', (record ->> 'serial') + CAST(? AS INTEGER), '$.terms', json('[]'))";
      database.run(`UPDATE cells SET record = ${skipping}`, EPOCHS_SKIPPED + ageSeconds);
      database.run("INSERT OR REPLACE INTO gate_state VALUES ('pause', ?)", JSON.stringify(pause));
    });
  } finally {
    database.close();
  }
  // SQLite leaves its emptied side files until every statement has been collected.
  if (!statSync(`${path}-wal`, { throwIfNoEntry: false })?.size) {
    for (const side of ["wal", "shm"]) rmSync(`${path}-${side}`, { force: true });
  }
}
