import { withoutRepeats, type Log } from "../../shared/log.ts";
import type { MetricPoint } from "../../shared/prometheus/text.ts";
import type { Core } from "../core.ts";
import { point } from "../metrics/own-points.ts";

const FAILING_RULE = "wakeherd.remote-store";
const REFUSING_RULE = "wakeherd.remote-refusals";
/** A restart of the store is not worth an alert. */
const PATIENCE_MS = 60_000;
const QUIET_MS = 600_000;

/** Tells the operator how remote write is going: in metrics, the log, events and alerts. */
export class Report {
  readonly #core: Core;
  readonly #log: Log;
  readonly #now: () => number;
  readonly #samples = { stored: 0, repeated: 0, refused: 0 };
  #retries = 0;
  #failingSince: number | undefined;
  #refusedAt = -Infinity;
  #refusedBefore = 0;

  constructor(core: Core, now: () => number) {
    this.#now = now;
    this.#core = core;
    this.#log = withoutRepeats(core.log);
  }

  sent(samples: number, outcome: "stored" | "repeated"): void {
    this.#samples[outcome] += samples;
    if (this.#now() - this.#refusedAt < QUIET_MS || !this.#core.alerts.get(REFUSING_RULE)) return;
    this.#core.alerts.end(REFUSING_RULE, "resolved");
    const refused = this.#samples.refused - this.#refusedBefore;
    this.#refusedBefore += refused;
    if (refused > 0) this.#event(`the remote store refuses nothing any more; it refused ${refused} samples`);
  }

  refused(samples: number, why: string): void {
    this.#samples.refused += samples;
    this.#refusedAt = this.#now();
    if (this.#core.alerts.get(REFUSING_RULE)) return this.#log.warn(`the remote store refused samples: ${why}`);
    const message = `the remote store refused ${samples} samples, which only local history has: ${why}`;
    this.#event(message, "warn");
    this.#core.alerts.raise({ key: REFUSING_RULE, rule: REFUSING_RULE, level: "warn", message });
  }

  failed(why: string): void {
    this.#retries++;
    const message = `cannot write to the remote store, so readings wait in local history: ${why}`;
    if (this.#failingSince === undefined) this.#event(message, "warn");
    this.#failingSince ??= this.#now();
    if (this.#now() - this.#failingSince < PATIENCE_MS || this.#core.alerts.get(FAILING_RULE)) return;
    this.#core.alerts.raise({ key: FAILING_RULE, rule: FAILING_RULE, level: "warn", message });
  }

  reached(): void {
    if (this.#failingSince !== undefined) this.#event("the remote store answers again");
    this.#failingSince = undefined;
    this.#core.alerts.end(FAILING_RULE, "resolved");
  }

  /** For a config that no longer names a store. */
  withdraw(): void {
    for (const key of [FAILING_RULE, REFUSING_RULE]) this.#core.alerts.end(key, "withdrawn");
  }

  *points(backlogMs: number): Generator<MetricPoint> {
    const failing = Number(this.#failingSince !== undefined);
    yield point("wakeherd_remote_write_backlog_seconds", "How far the stream lags behind.", backlogMs / 1000);
    yield point("wakeherd_remote_write_failing", "1 while the store cannot be written to.", failing);
    yield point("wakeherd_remote_write_retries_total", "Requests that had to be tried again.", this.#retries);
    for (const [outcome, count] of Object.entries(this.#samples)) {
      yield point("wakeherd_remote_write_samples_total", "Samples sent, by what came of them.", count, { outcome });
    }
  }

  #event(message: string, level?: keyof Log): void {
    this.#core.events.record({ kind: "remote", message }, level);
  }
}
