/** An alert that has not fired anew for this long has settled. */
const SETTLED_MS = 5 * 60_000;
const FLAPPING_EPISODES = 4;

/** Counts how often each alert has fired without settling in between. */
export class Flaps {
  /** Oldest first. */
  readonly #runs = new Map<string, { episodes: number; lastAt: number }>();

  fired(key: string, now: number): void {
    for (const [oldKey, run] of this.#runs) {
      if (now - run.lastAt < SETTLED_MS) break;
      this.#runs.delete(oldKey);
    }
    const episodes = (this.#runs.get(key)?.episodes ?? 0) + 1;
    this.#runs.delete(key);
    this.#runs.set(key, { episodes, lastAt: now });
  }

  isFlapping(key: string, now: number): boolean {
    const run = this.#runs.get(key);
    return run !== undefined && run.episodes >= FLAPPING_EPISODES && now - run.lastAt < SETTLED_MS;
  }
}
