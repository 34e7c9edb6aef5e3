import type { Core } from "../core.ts";

export const OVERLOADED_RULE = "wakeherd.overloaded";
/** Longer than a large fleet takes to come back after a restart. */
const BORNE_MS = 60_000;
const CALM_MS = 30_000;

/** Tells the operator of a collector that stays busy, since it then notices no failure. */
export class OverloadAlarm {
  readonly #alerts: Pick<Core["alerts"], "raise" | "end">;
  /** Busy time less calm time. A moment of calm must not start it afresh, since verdicts take seconds of calm. */
  #behindMs = 0;
  #notedAt: number | undefined;
  #busyAt: number | undefined;

  constructor(alerts: Pick<Core["alerts"], "raise" | "end">) {
    this.#alerts = alerts;
  }

  note(busy: boolean, now: number): void {
    if (busy || this.#busyAt === undefined) this.#busyAt = now;
    if (now - this.#busyAt > CALM_MS) this.#alerts.end(OVERLOADED_RULE, "resolved");
    const stepMs = now - (this.#notedAt ?? now);
    this.#notedAt = now;
    this.#behindMs = Math.max(0, Math.min(BORNE_MS, this.#behindMs + (busy ? stepMs : -stepMs)));
    if (busy && this.#behindMs === BORNE_MS) {
      const message = "the collector cannot keep up with its nodes, and does not notice failures; give it more CPU";
      this.#alerts.raise({ key: OVERLOADED_RULE, rule: OVERLOADED_RULE, level: "alarm", message });
    }
  }
}
