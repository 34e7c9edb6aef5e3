import type { Fact } from "../../shared/facts/fact.ts";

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

/** One series' readings by step. Summaries add up in any order, which is how late data joins a tier. */
export class Summary {
  readonly isWords: boolean;
  /** The start of each step that has readings. They are in order, and each is there once, after `settle`. */
  times: number[] = [];
  counts: number[] = [];
  sums: number[] = [];
  minima: number[] = [];
  maxima: number[] = [];
  /** The earliest step that was added out of order. */
  #unsettledFrom = Infinity;

  constructor(isWords: boolean) {
    this.isWords = isWords;
  }

  add(time: number, count: number, sum: number, min: number, max: number): void {
    const last = this.times.length - 1;
    if (last >= 0 && this.times[last] === time) {
      this.counts[last]! += count;
      this.sums[last]! += sum;
      if (min < this.minima[last]!) this.minima[last] = min;
      if (max > this.maxima[last]!) this.maxima[last] = max;
      return;
    }
    if (last >= 0 && time < this.times[last]!) this.#unsettledFrom = Math.min(this.#unsettledFrom, time);
    this.times.push(time);
    this.counts.push(count);
    this.sums.push(sum);
    this.minima.push(min);
    this.maxima.push(max);
  }

  /** Adds the readings that are not missing. */
  addReadings(times: Float64Array, readings: Float64Array, stepMs: number): void {
    for (let row = 0; row < times.length;) {
      const start = Math.floor(times[row]! / stepMs) * stepMs;
      let count = 0;
      let sum = 0;
      let min = Infinity;
      let max = -Infinity;
      for (const end = start + stepMs; row < times.length && times[row]! < end && times[row]! >= start; row++) {
        const reading = readings[row]!;
        if (!Number.isFinite(reading)) continue;
        count++;
        sum += reading;
        if (reading < min) min = reading;
        if (reading > max) max = reading;
      }
      if (count > 0) this.add(start, count, sum, min, max);
    }
  }

  /** The same readings in steps that are a multiple of these. */
  inSteps(stepMs: number): Summary {
    const coarse = new Summary(this.isWords);
    this.times.forEach((time, at) => {
      const start = Math.floor(time / stepMs) * stepMs;
      coarse.add(start, this.counts[at]!, this.sums[at]!, this.minima[at]!, this.maxima[at]!);
    });
    return coarse;
  }

  /** It sorts only the steps from the earliest late one on. */
  settle(): void {
    const from = this.#unsettledFrom;
    if (from === Infinity) return;
    let first = this.times.length;
    while (first > 0 && this.times[first - 1]! >= from) first--;
    const [times, counts, sums] = [this.times.splice(first), this.counts.splice(first), this.sums.splice(first)];
    const [minima, maxima] = [this.minima.splice(first), this.maxima.splice(first)];
    for (const at of times.map((_, index) => index).sort((a, b) => times[a]! - times[b]!)) {
      this.add(times[at]!, counts[at]!, sums[at]!, minima[at]!, maxima[at]!);
    }
    this.#unsettledFrom = Infinity;
  }
}

/** Rounding in the sum never takes it past the extremes, so a steady series' mean is that very value. */
export function meanOf({ counts, sums, minima, maxima }: Summary, at: number): number {
  const mean = sums[at]! / counts[at]!;
  return mean > minima[at]! ? Math.min(mean, maxima[at]!) : minima[at]!;
}
