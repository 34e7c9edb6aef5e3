import { monotonicMs } from "../services/status.ts";
import { attempt, type Attempt } from "./attempt.ts";
import type { CheckConfig } from "./config.ts";

/** The pace of a failing check while the service behind it starts, so that a repair shows soon. */
const HURRIED_MS = 500;

/** One check on its own schedule, and its verdict. Attempts never overlap. */
export class Check {
  readonly name: string;
  readonly config: CheckConfig;
  /** `undefined` until it has passed once or failed often enough. */
  up: boolean | undefined;
  last: Attempt = {};
  /** When the last attempt that passed was begun, by `monotonicMs`. */
  passedAt = -Infinity;
  readonly #changed: () => void;
  #failures = 0;
  #hurryUntil = -Infinity;
  #cancel: (() => void) | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(name: string, config: CheckConfig, changed: () => void) {
    this.name = name;
    this.config = config;
    this.#changed = changed;
  }

  /** Does nothing if it has begun already. */
  begin(): void {
    if (!this.#cancel) this.#try();
  }

  /** A service that it may depend on has started, and needs up to `startTimeMs` to answer. */
  serviceStarted(startTimeMs: number): void {
    if (this.up !== false) return;
    this.#hurryUntil = monotonicMs() + startTimeMs;
    this.close();
    this.#try();
  }

  close(): void {
    clearTimeout(this.#timer);
    this.#cancel?.();
  }

  #try(): void {
    const began = monotonicMs();
    this.#cancel = attempt(this.config, (result) => {
      const before = this.up;
      this.#judge(result, began);
      const hurried = this.up === false && began < this.#hurryUntil;
      const pause = Math.min(this.config.everyMs, hurried ? HURRIED_MS : Infinity);
      this.#timer = setTimeout(() => this.#try(), Math.max(1, began + pause - monotonicMs()));
      if (this.up !== before) this.#changed();
    });
  }

  #judge(result: Attempt, began: number): void {
    this.last = result;
    if (result.inconclusive) this.up = undefined;
    else if (result.problem === undefined) [this.up, this.#failures, this.passedAt] = [true, 0, began];
    else if (++this.#failures >= this.config.failures) this.up = false;
  }
}
