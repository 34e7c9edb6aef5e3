/**
 * Counts only the time that its owner was there to see. A step between two readings counts for `longestStepMs` at
 * most, so an observer that is stalled or overloaded stretches all its timeouts instead of blaming its peers.
 */
export class AttentiveClock {
  readonly #longestStepMs: number;
  #last: number | undefined;
  now = 0;

  constructor(longestStepMs: number) {
    this.#longestStepMs = longestStepMs;
  }

  advance(monotonicMs: number): number {
    this.now += Math.min(monotonicMs - (this.#last ?? monotonicMs), this.#longestStepMs);
    this.#last = monotonicMs;
    return this.now;
  }
}
