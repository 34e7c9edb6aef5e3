import type { FactValue } from "../../shared/facts/fact.ts";

/** Unix ms and a value. True and false are 1 and 0, so that a mean is the share of readings that were true. */
export type Point = [time: number, value: number | string];

/** Gathers one series' readings, which may come in any order, into points. */
export class Points {
  readonly #stepMs: number | undefined;
  readonly #times: number[] = [];
  /** With a step, the sum of the readings in it; for text, the last one. */
  readonly #values: (number | string)[] = [];
  readonly #counts: number[] = [];
  readonly #indexOfStep = new Map<number, number>();
  #index = -1;
  #sorted = true;

  constructor(stepMs: number | undefined) {
    this.#stepMs = stepMs;
  }

  /** Says whether the reading made a new point. */
  add(time: number, reading: FactValue): boolean {
    const value = typeof reading === "boolean" ? Number(reading) : reading;
    if (this.#stepMs !== undefined) {
      time = Math.floor(time / this.#stepMs) * this.#stepMs;
      const index = this.#times[this.#index] === time ? this.#index : this.#indexOfStep.get(time);
      if (index !== undefined) {
        this.#values[index] = typeof value === "string" ? value : Number(this.#values[index]) + value;
        this.#counts[index]!++;
        this.#index = index;
        return false;
      }
      this.#indexOfStep.set(time, this.#times.length);
    }
    if (time < (this.#times.at(-1) ?? time)) this.#sorted = false;
    this.#index = this.#times.push(time) - 1;
    this.#values.push(value);
    this.#counts.push(1);
    return true;
  }

  /** The points by time, `most` at a go. */
  *batches(most: number): Generator<Point[]> {
    const times = this.#times;
    const order = this.#sorted ? undefined : times.map((_, index) => index).sort((a, b) => times[a]! - times[b]!);
    for (let next = 0; next < times.length;) {
      const batch: Point[] = [];
      for (; next < times.length && batch.length < most; next++) {
        const index = order?.[next] ?? next;
        const value = this.#values[index]!;
        batch.push([times[index]!, typeof value === "string" ? value : value / this.#counts[index]!]);
      }
      yield batch;
    }
  }
}
