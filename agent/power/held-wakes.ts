import type { HeldWake } from "../../shared/power/notes.ts";

/** A wake that is later than this, as after a long sleep of the holder, is for a class that is well under way. */
const TOO_LATE_MS = 1_800_000;
/** Nobody is there to see whether the node came up, so each wake is simply sent several times. */
const SENDS = 5;
const REPEAT_MS = 15_000;
const TICK_MS = 1000;

/** Decides which of the wakes that the collector left with this agent are to be sent, while the collector is away. */
export class HeldWakes {
  readonly #waiting: HeldWake[];
  readonly #staggerMs: number;
  #repeats: { wake: HeldWake; at: number; left: number }[] = [];
  #nextAt = 0;

  constructor(wakes: readonly HeldWake[], staggerMs: number) {
    this.#waiting = wakes.toSorted((a, b) => a.at - b.at);
    this.#staggerMs = staggerMs;
  }

  due(now: number): HeldWake[] {
    const waiting = this.#waiting;
    while (waiting[0] && waiting[0].at <= now && this.#nextAt <= now) {
      const wake = waiting.shift()!;
      if (now - wake.at > TOO_LATE_MS) continue;
      const isInRow = now - this.#nextAt < TICK_MS;
      this.#nextAt = (isInRow ? this.#nextAt : now) + this.#staggerMs;
      this.#repeats.push({ wake, at: now, left: SENDS });
    }
    this.#repeats = this.#repeats.filter(({ wake, left }) => left > 0 && now - wake.at <= 2 * TOO_LATE_MS);
    const due = this.#repeats.filter(({ at }) => at <= now);
    for (const repeat of due) Object.assign(repeat, { at: now + REPEAT_MS, left: repeat.left - 1 });
    return due.map(({ wake }) => wake);
  }
}
