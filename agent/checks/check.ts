import { monotonicMs } from "../services/status.ts";
import { attempt, type Attempt } from "./attempt.ts";
import type { CheckConfig } from "./config.ts";

/** The pace of a check that has not passed since its service started, so that a repair shows soon. */
const HURRIED_MS = 500;

/** One check on its own schedule, and its verdict. Attempts never overlap. */
export class Check {
  readonly name: string;
  readonly config: CheckConfig;
  /** `undefined` until it has passed or failed often enough. */
  up: boolean | undefined;
  last: Attempt = {};
  /** When the last attempt that passed was begun, by `monotonicMs`. */
  passedAt = -Infinity;
  readonly #changed: () => void;
  #failures = 0;
  #countedAt = -Infinity;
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
    if (!this.#cancel) return;
    // That the last process answered says nothing of this one, and a rolling restart would move on too soon.
    if (this.up) {
      this.up = undefined;
      this.#changed();
    }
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
      const hurried = this.up !== true && began < this.#hurryUntil;
      const pause = Math.min(this.config.everyMs, hurried ? HURRIED_MS : Infinity);
      this.#timer = setTimeout(() => this.#try(), Math.max(1, began + pause - monotonicMs()));
      if (this.up !== before) this.#changed();
    });
  }

  #judge(result: Attempt, began: number): void {
    this.last = result;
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
