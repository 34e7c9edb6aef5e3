import type { CheckConfig } from "../../shared/checks/check.ts";
import type { CheckState } from "../../shared/facts/services.ts";
import { monotonicMs } from "../services/status.ts";
import { attempt } from "./attempt.ts";
import { MetricTable } from "./metric-table.ts";
import { sourceOf, type Attempt, type Source } from "./source.ts";

/** The pace of a check that has not passed since its service started, so that a repair shows soon. */
const HURRIED_MS = 500;

/** One check on its own schedule, and its verdict. Attempts never overlap. */
export class Check {
  readonly name: string;
  readonly config: CheckConfig;
  readonly metrics: MetricTable;
  /** `undefined` until it has passed or failed often enough. */
  up: boolean | undefined;
  last: Omit<Attempt, "metrics"> | undefined;
  /** When the last attempt that passed was begun, by `monotonicMs`. */
  passedAt = -Infinity;
  /** Resolves once it has been tried. */
  readonly tried: Promise<void>;
  readonly #attempted: (verdictChanged: boolean) => void;
  readonly #source: Promise<Source>;
  #markTried: (() => void) | undefined;
  #failures = 0;
  #countedAt = -Infinity;
  #hurryUntil = -Infinity;
  #doubtUntil = -Infinity;
  #cancel: (() => void) | undefined;
  #timer: NodeJS.Timeout;

  constructor(name: string, config: CheckConfig, delayMs: number, attempted: (verdictChanged: boolean) => void) {
    this.name = name;
    this.config = config;
    this.metrics = new MetricTable(name);
    this.tried = new Promise((resolve) => (this.#markTried = resolve));
    this.#attempted = attempted;
    this.#source = sourceOf(config.target, config.everyMs);
    // Each attempt reports it.
    this.#source.catch(() => {});
    this.#timer = setTimeout(() => this.#try(), delayMs);
  }

  get state(): CheckState | undefined {
    if (!this.last) return undefined;
    const { inconclusive, problem, warning } = this.last;
    return inconclusive ? "unknown" : problem !== undefined ? "critical" : warning !== undefined ? "warning" : "ok";
  }

  /**
   * A service that it may depend on is being restarted. A hung process is woken to be stopped and may answer once more,
   * which is no cure. So no pass counts until the service has started, or for this long.
   */
  doubtPasses(forMs: number): void {
    this.#doubtUntil = monotonicMs() + forMs;
  }

  /** A service that it may depend on has started, and needs up to `startTimeMs` to answer. */
  serviceStarted(startTimeMs: number): void {
    // That the last process answered says nothing of this one, and a rolling restart would move on too soon.
    if (this.up) {
      this.up = undefined;
      this.#attempted(true);
    }
    this.#doubtUntil = -Infinity;
    this.#hurryUntil = monotonicMs() + startTimeMs;
    this.#stop();
    this.#try();
  }

  close(): void {
    this.#stop();
    this.#source.then((source) => source.close?.()).catch(() => {});
  }

  #stop(): void {
    clearTimeout(this.#timer);
    this.#cancel?.();
  }

  #try(): void {
    const began = monotonicMs();
    this.#cancel = attempt(this.config, this.#source, ({ metrics, ...result }) => {
      const before = this.up;
      this.#judge(result, began);
      this.metrics.update(metrics, began);
      const hurried = this.up !== true && began < this.#hurryUntil;
      const pause = Math.min(this.config.everyMs, hurried ? HURRIED_MS : Infinity);
      this.#timer = setTimeout(() => this.#try(), Math.max(1, began + pause - monotonicMs()));
      this.#attempted(this.up !== before);
      this.#markTried?.();
    });
  }

  #judge(result: Attempt, began: number): void {
    this.last = result;
    if (result.problem === undefined && monotonicMs() < this.#doubtUntil) return;
    // Hurrying is for seeing a pass sooner, and must not bring a false verdict forward.
    const isExtra = began < this.#hurryUntil && began < this.#countedAt + this.config.everyMs;
    if (result.inconclusive) this.up = undefined;
    else if (result.problem === undefined) [this.up, this.#failures, this.passedAt] = [true, 0, began];
    else if (!isExtra) {
      this.#countedAt = began;
      if (++this.#failures >= this.config.failures) this.up = false;
    }
  }
}
