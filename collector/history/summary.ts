import type { Fact } from "../../shared/facts/fact.ts";
import type { StepCuts } from "./step-cuts.ts";

const MOST_WORDS = 256;

export function wordCode({ values = [] }: Fact, word: string): number {
  const code = values.indexOf(word);
  return code < 0 || code >= MOST_WORDS ? NaN : code;
}

/** A word as a number that grows with its time, so that the greatest of a step is its last, in whatever order they came. */
export const wordNumber = (code: number, time: number): number => time * MOST_WORDS + code;

export function wordOf({ values = [] }: Fact, number: number): string {
  return values[number - MOST_WORDS * Math.floor(number / MOST_WORDS)] ?? "";
}

const NONE = new Float64Array(0);
const LEAST_ROOM = 32;

/** One series' readings by step. Summaries add up in any order, which is how late data joins a tier. */
export class Summary {
  readonly isWords: boolean;
  /** How many steps have readings. The arrays may be longer. */
  length = 0;
  /** The start of each of those steps. They are in order, and each is there once, after `settle`. */
  times = NONE;
  counts = NONE;
  sums = NONE;
  minima = NONE;
  maxima = NONE;
  /** The earliest step that was added out of order. */
  #unsettledFrom = Infinity;

  constructor(isWords: boolean) {
    this.isWords = isWords;
  }

  /** Empties it, and keeps its room. */
  clear(): this {
    this.length = 0;
    this.#unsettledFrom = Infinity;
    return this;
  }

  add(time: number, count: number, sum: number, min: number, max: number): void {
    const at = this.length;
    if (at === this.times.length) this.#grow(1);
    this.times[at] = time;
    this.counts[at] = count;
    this.sums[at] = sum;
    this.minima[at] = min;
    this.maxima[at] = max;
    if (at === 0 || time > this.times[at - 1]!) this.length = at + 1;
    else this.#takeLate();
  }

  /** Adds the readings that are not missing. Without `extremes`, which take the most time, the means stand for them. */
  addReadings({ length: runs, starts, ends }: StepCuts, readings: Float64Array, extremes: boolean): void {
    if (this.length + runs > this.times.length) this.#grow(runs);
    const { times, counts, sums, minima, maxima } = this;
    for (let run = 0, first = 0; run < runs; first = ends[run++]!) {
      const end = ends[run]!;
      let count = end - first;
      let sum = 0;
      let min = Infinity;
      let max = -Infinity;
      if (!extremes) for (let row = first; row < end; row++) sum += readings[row]!;
      let last = readings[end - 1]!;
      // A finite sum shows that no reading is missing.
      if (extremes || !Number.isFinite(sum)) {
        count = sum = 0;
        for (let row = first; row < end; row++) {
          const reading = readings[row]!;
          if (!Number.isFinite(reading)) continue;
          count++;
          sum += last = reading;
          if (reading < min) min = reading;
          if (reading > max) max = reading;
        }
        if (count === 0) continue;
      }
      if (!extremes) {
        // Rounding in the sum must not move the mean of a steady series.
        const isApart = Math.abs(sum - count * last) > count * Number.EPSILON * Math.abs(sum);
        min = max = isApart ? sum / count : last;
      }
      // Fractions that are handed to a call are copied to the heap, so the step is written in place.
      const at = this.length;
      times[at] = starts[run]!;
      counts[at] = count;
      sums[at] = sum;
      minima[at] = min;
      maxima[at] = max;
      if (at === 0 || times[at] > times[at - 1]!) this.length = at + 1;
      else this.#takeLate();
    }
  }

  /** The same readings in steps that are a multiple of these. */
  inSteps(stepMs: number): Summary {
    const coarse = new Summary(this.isWords);
    for (let at = 0; at < this.length; at++) {
      const start = Math.floor(this.times[at]! / stepMs) * stepMs;
      coarse.add(start, this.counts[at]!, this.sums[at]!, this.minima[at]!, this.maxima[at]!);
    }
    return coarse;
  }

  /** It sorts only the steps from the earliest late one on. */
  settle(): void {
    const from = this.#unsettledFrom;
    if (from === Infinity) return;
    const end = this.length;
    while (this.length > 0 && this.times[this.length - 1]! >= from) this.length--;
    const cut = (array: Float64Array): Float64Array => array.slice(this.length, end);
    const [times, counts, sums] = [cut(this.times), cut(this.counts), cut(this.sums)];
    const [minima, maxima] = [cut(this.minima), cut(this.maxima)];
    for (const at of [...times.keys()].sort((a, b) => times[a]! - times[b]!)) {
      this.add(times[at]!, counts[at]!, sums[at]!, minima[at]!, maxima[at]!);
    }
    this.#unsettledFrom = Infinity;
  }

  /** Takes in the step that stands just past the end, and is no later than the last. */
  #takeLate(): void {
    const { times, counts, sums, minima, maxima, length: at } = this;
    if (times[at]! < times[at - 1]!) {
      this.#unsettledFrom = Math.min(this.#unsettledFrom, times[at]!);
      this.length++;
      return;
    }
    counts[at - 1]! += counts[at]!;
    sums[at - 1]! += sums[at]!;
    if (minima[at]! < minima[at - 1]!) minima[at - 1] = minima[at]!;
    if (maxima[at]! > maxima[at - 1]!) maxima[at - 1] = maxima[at]!;
  }

  #grow(more: number): void {
    const room = Math.max(LEAST_ROOM, this.length + Math.max(this.length, more));
    const buffer = new ArrayBuffer(5 * 8 * room);
    const moved = (array: Float64Array, place: number): Float64Array<ArrayBuffer> => {
      const larger = new Float64Array(buffer, place * 8 * room, room);
      larger.set(array.subarray(0, this.length));
      return larger;
    };
    this.times = moved(this.times, 0);
    this.counts = moved(this.counts, 1);
    this.sums = moved(this.sums, 2);
    this.minima = moved(this.minima, 3);
    this.maxima = moved(this.maxima, 4);
  }
}

/** Rounding in the sum never takes it past the extremes, so a steady series' mean is that very value. */
export function meanOf({ counts, sums, minima, maxima }: Summary, at: number): number {
  const mean = sums[at]! / counts[at]!;
  return mean > minima[at]! ? Math.min(mean, maxima[at]!) : minima[at]!;
}
