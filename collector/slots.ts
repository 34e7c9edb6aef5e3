/** Lets only so many jobs run at once. */
export class Slots {
  readonly #waiting: (() => void)[] = [];
  readonly #count: number;
  /** How many jobs run or wait. */
  load = 0;

  constructor(count: number) {
    this.#count = count;
  }

  /** An `urgent` job goes before those that wait. */
  async run<Value>(job: () => Promise<Value>, urgent = false): Promise<Value> {
    if (++this.load > this.#count)
      await new Promise<void>((resolve) => (urgent ? this.#waiting.unshift(resolve) : this.#waiting.push(resolve)));
    try {
      return await job();
    } finally {
      this.load--;
      this.#waiting.shift()?.();
    }
  }
}
