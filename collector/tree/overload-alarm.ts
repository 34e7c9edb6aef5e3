import type { Core } from "../core.ts";

const RULE = "wakeherd.overloaded";
/** Longer than a large fleet takes to come back after a restart. */
const BORNE_MS = 60_000;
const CALM_MS = 30_000;

/** Tells the operator of a collector that stays busy, since it then notices no failure. */
export class OverloadAlarm {
  readonly #alerts: Pick<Core["alerts"], "raise" | "end">;
  #since: number | undefined;
  #busyAt: number | undefined;

  constructor(alerts: Pick<Core["alerts"], "raise" | "end">) {
    this.#alerts = alerts;
  }

  note(busy: boolean, now: number): void {
    if (busy || this.#busyAt === undefined) this.#busyAt = now;
    if (now - this.#busyAt > CALM_MS) this.#alerts.end(RULE, "resolved");
    if (!busy) this.#since = undefined;
    else if (now - (this.#since ??= now) > BORNE_MS) {
      const message = "the collector cannot keep up with its nodes, and does not notice failures; give it more CPU";
      this.#alerts.raise({ key: RULE, rule: RULE, level: "alarm", message });
    }
  }
}
