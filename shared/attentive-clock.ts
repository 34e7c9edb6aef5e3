/**
 * Counts only the time that its owner was there to see. A step between two readings counts for `longestStepMs` at
 * most, so an observer that is stalled or overloaded stretches all its timeouts instead of blaming its peers.
 */
export class AttentiveClock {
  readonly #longestStepMs: number;
  #last: number | undefined;
  now = 0;
  /** When its owner last came back from a stall. */
  stalledAt = -Infinity;

  constructor(longestStepMs: number) {
    this.#longestStepMs = longestStepMs;
  }

  advance(monotonicMs: number): number {
    const stepMs = monotonicMs - (this.#last ?? monotonicMs);
    this.now += Math.min(stepMs, this.#longestStepMs);
    if (stepMs > this.#longestStepMs) this.stalledAt = this.now;
    this.#last = monotonicMs;
    return this.now;
  }
}
