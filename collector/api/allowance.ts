import { HTTPException } from "hono/http-exception";
import { formatDuration } from "../../shared/duration.ts";

const SWEEP_MS = 10_000;

/** Answered with 429 and Retry-After. */
export class TooMany extends HTTPException {
  readonly seconds: number;

  constructor(what: string, waitMs: number) {
    const seconds = Math.ceil(waitMs / 1000);
    super(429, { message: `too many ${what}; try again in ${formatDuration(seconds * 1000)}` });
    this.seconds = seconds;
  }
}

/** For each key, `burst` tries at once and then one every `everyMs`. `now` is a steady clock's. */
export class Allowance {
  readonly #burst: number;
  readonly #everyMs: number;
  /** When each key's allowance is whole again. One that is whole needs no entry. */
  readonly #wholeAt = new Map<string, number>();
  #sweptAt = -Infinity;

  constructor(burst: number, everyMs: number) {
    this.#burst = burst;
    this.#everyMs = everyMs;
  }

  waitMs(key: string, now: number): number {
    return Math.max(0, (this.#wholeAt.get(key) ?? now) - now - (this.#burst - 1) * this.#everyMs);
  }

  /** Spends a try if there is one, and otherwise gives the wait for it. */
  take(key: string, now: number): number {
    const waitMs = this.waitMs(key, now);
    if (waitMs === 0) this.spend(key, now);
    return waitMs;
  }

  /** A negative count gives tries back. */
  spend(key: string, now: number, count = 1): void {
    this.#wholeAt.set(key, Math.max(now, this.#wholeAt.get(key) ?? now) + count * this.#everyMs);
    if (now - this.#sweptAt < SWEEP_MS) return;
    this.#sweptAt = now;
    for (const [other, wholeAt] of this.#wholeAt) if (wholeAt <= now) this.#wholeAt.delete(other);
  }
}
