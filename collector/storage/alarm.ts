import type { Core } from "../core.ts";
import { DAMAGE_REMEDY } from "./database.ts";

const LOOK_EVERY_MS = 1000;
/** On a full disk a small write can succeed between large ones that fail, and those are tried again after 5 s. */
const QUIET_MS = 12_000;
const UNWRITABLE_RULE = "wakeherd.cannot-store";
const DAMAGED_RULE = "wakeherd.database-damaged";

/** Keeps an alarm open while the database cannot be written, and one once it has been found damaged. Returns its end. */
export function watchStorage({ database, alerts, events }: Core): () => void {
  const raise = (rule: string, message: string): void => {
    if (alerts.get(rule)) return;
    events.record({ kind: "storage", message }, "error");
    alerts.raise({ key: rule, rule, level: "alarm", message });
  };
  // The file may have been restored since. If not, the damage is met again.
  if (!database.isDamaged) alerts.end(DAMAGED_RULE, "withdrawn");
  const timer = setInterval(() => {
    const { failure, isDamaged } = database;
    const isFailing = failure && (database.fault !== undefined || performance.now() - failure.at < QUIET_MS);
    if (isDamaged) raise(DAMAGED_RULE, `the collector's database is damaged; ${DAMAGE_REMEDY}`);
    else if (isFailing) {
      const effect = "monitoring goes on, actions wait, and agents keep their readings until it can";
      raise(UNWRITABLE_RULE, `the collector cannot write to its database (${failure.cause}); ${effect}`);
    }
    if (!isFailing) alerts.end(UNWRITABLE_RULE, "resolved");
  }, LOOK_EVERY_MS).unref();
  return () => clearInterval(timer);
}
