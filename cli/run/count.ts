/** Lines that come this close together were buffered, so only the last of them tells the time. */
const BURST_MS = 20;
const MOST_MARKS = 256;

interface Mark {
  value: number;
  at: number;
}

/** One number of a repeating line, followed as if it counted the iterations. */
export class Count {
  total: number | undefined;
  /** False once it has behaved as no main loop's counter does. */
  isPlausible = true;
  readonly #marks: Mark[] = [];
  readonly #isNamed: boolean;
  #restartsLeft: number;
  #first: number | undefined;
  #stride: number | undefined;
  #rises = 0;
  #burstAt = -Infinity;

  constructor(
    readonly key: string,
    readonly score: number,
    { named, ranks }: { named: boolean; ranks: number },
  ) {
    this.#isNamed = named;
    this.#restartsLeft = ranks - 1;
  }

  get last(): Mark | undefined {
    return this.#marks.at(-1);
  }

  /** Whether it has risen often enough to be a loop. */
  get repeats(): boolean {
    return this.isPlausible && this.#rises >= 2;
  }

  /** The time between the first and the last marks that are sure: the first holds warm-up, and the last may be half a burst. */
  get timed(): { lines: number; ms: number; iterationMs: number } | undefined {
    const [from, to] = [this.#marks[1], this.#marks.at(-2)];
    if (!from || !to || to.value <= from.value) return undefined;
    const ms = to.at - from.at;
    return { lines: this.#marks.length - 3, ms, iterationMs: ms / (to.value - from.value) };
  }

  /** Whether it has stopped, as a loop of the start-up does. */
  isOver(now: number): boolean {
    const { last, timed } = this;
    return !last || now - last.at > Math.max(1000, timed ? (5 * timed.ms) / timed.lines : Infinity);
  }

  add(value: number, at: number): void {
    const { last } = this;
    this.#first ??= value;
    if (last && !(value > last.value)) {
      // Every rank may print the line. A counter that begins more often than that is an inner loop's.
      if (!this.#isNamed || (value === this.#first && this.#restartsLeft-- === 0)) this.isPlausible = false;
      return;
    }
    // Without a name, only even steps tell a counter from a clock. The first may be odd, as in 1, 10, 20.
    if (last && ++this.#rises > 1 && !this.#isNamed) {
      this.#stride ??= value - last.value;
      const isEven = Math.abs((value - last.value) / this.#stride - 1) < 1e-3;
      if (!isEven && value !== this.total) this.isPlausible = false;
    }
    if (at - this.#burstAt < BURST_MS) this.#marks.pop();
    else this.#burstAt = at;
    // The pace of the recent past says most about what is left.
    if (this.#marks.push({ value, at }) > MOST_MARKS) this.#marks.shift();
  }
}
