import { EventEmitter } from "node:events";
import type { Alert, AlertEnding } from "../../shared/alert.ts";
import type { Database } from "../storage/database.ts";

interface BoardEvents {
  change: [alert: Alert, before: Alert | undefined];
  end: [alert: Alert, ending: AlertEnding];
}

/** The open alerts, kept across restarts. Whoever raises an alert also ends it; actions, notices and the view listen. */
export class AlertBoard extends EventEmitter<BoardEvents> {
  readonly #database: Database;
  readonly #alerts = new Map<string, Alert>();

  constructor(database: Database) {
    super();
    this.#database = database;
    database.migrate("alerts", ["CREATE TABLE alerts (key TEXT PRIMARY KEY, alert TEXT NOT NULL) STRICT"]);
    for (const row of database.all<{ key: string; alert: string }>("SELECT key, alert FROM alerts")) {
      this.#alerts.set(row.key, JSON.parse(row.alert) as Alert);
    }
  }

  get(key: string): Alert | undefined {
    return this.#alerts.get(key);
  }

  all(): IterableIterator<Alert> {
    return this.#alerts.values();
  }

  put(alert: Alert): void {
    const before = this.#alerts.get(alert.key);
    this.#alerts.set(alert.key, alert);
    this.#database.writeSoon(`alert ${alert.key}`, () => {
      this.#database.run("INSERT OR REPLACE INTO alerts VALUES (?, ?)", alert.key, JSON.stringify(alert));
    });
    this.emit("change", alert, before);
  }

  /** Fires a built-in alert, or rewords it if it is already firing. */
  raise(problem: Pick<Alert, "key" | "rule" | "level" | "message" | "node" | "domain">): void {
    const before = this.#alerts.get(problem.key);
    if (before?.message === problem.message) return;
    const since = before?.since ?? Date.now();
    this.put({ ...problem, instance: {}, evidence: [], state: "firing", since, firedAt: since });
  }

  end(key: string, ending: AlertEnding): void {
    const alert = this.#alerts.get(key);
    if (!alert) return;
    this.#alerts.delete(key);
    this.#database.writeSoon(`alert ${key}`, () => this.#database.run("DELETE FROM alerts WHERE key = ?", key));
    this.emit("end", alert, ending);
  }

  /** Ends the alerts of some built-in rules, but for those whose keys are `kept`. */
  endOthers(rules: readonly string[], kept: Iterable<string>, ending: AlertEnding): void {
    const keys = new Set(kept);
    for (const { rule, key } of this.all()) if (rules.includes(rule) && !keys.has(key)) this.end(key, ending);
  }
}
