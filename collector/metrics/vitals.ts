import type { Core } from "../core.ts";
import type { Intake } from "../ingest/intake.ts";
import { OVERLOADED_RULE } from "../tree/overload-alarm.ts";

const TICK_MS = 100;
const TICKS_KEPT = 600;
/** Agents give up on a link whose far end is this late. */
const LONGEST_DELAY_MS = 5000;
/** Two minutes of 10,000 nodes. A store that keeps up has a few dozen waiting. */
const MOST_BACKLOG = 10_000;

export interface HealthCheck {
  name: "storage" | "ingest" | "eventLoop";
  /** What is wrong, if anything. */
  fault: string | null;
}

/** Watches the collector itself. */
export class Vitals {
  frames = 0;
  samples = 0;
  readonly #core: Core;
  readonly #intake: Pick<Intake, "backlog">;
  /** How late each tick of the last minute was. */
  readonly #delays: number[] = [];
  readonly #timer: NodeJS.Timeout;
  #tickedAt = performance.now();

  constructor(core: Core, intake: Pick<Intake, "backlog">) {
    this.#core = core;
    this.#intake = intake;
    this.#timer = setInterval(() => this.tick(performance.now()), TICK_MS).unref();
    core.fleet.on("samples", (_, samples) => {
      this.frames++;
      for (const { layout } of samples) this.samples += layout.series.length;
    });
  }

  tick(now: number): void {
    if (this.#delays.push(Math.max(0, now - this.#tickedAt - TICK_MS)) > TICKS_KEPT) this.#delays.shift();
    this.#tickedAt = now;
  }

  /** The event loop's delay over the last minute, in ms, at a quantile between 0 and 1. */
  delayMs(quantile: number): number {
    const sorted = Float64Array.from(this.#delays).sort();
    return sorted[Math.ceil(quantile * sorted.length) - 1] ?? NaN;
  }

  checks(): HealthCheck[] {
    const { fault } = this.#core.database;
    const [{ backlog }, delayMs] = [this.#intake, this.delayMs(1)];
    const overload = this.#core.alerts.get(OVERLOADED_RULE)?.message ?? null;
    const stall = `the collector stood still for ${Math.round(delayMs / 1000)} s within the last minute`;
    return [
      { name: "storage", fault: fault === undefined ? null : `the database cannot be written: ${fault}` },
      { name: "ingest", fault: backlog > MOST_BACKLOG ? "readings arrive faster than they are stored" : overload },
      { name: "eventLoop", fault: delayMs > LONGEST_DELAY_MS ? stall : null },
    ];
  }

  close(): void {
    clearInterval(this.#timer);
  }
}
