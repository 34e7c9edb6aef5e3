import type { Layout, Sample, Series } from "../../shared/series.ts";
import type { Moment } from "../history/moments.ts";

/** The raw values of one series, as they came back from the store. */
export interface Track {
  series: Series;
  periodMs: number;
  times: number[];
  values: number[];
}

/** Puts one probe's series of one node together into samples again, from which facts derive as they do from local ones. */
export class Rebuilder {
  readonly #probe: string;
  readonly #spacingMs: number;
  readonly #numbers = new Map<string, number>();
  readonly #series: Series[] = [];
  /** By the numbers of the series that a moment has. */
  readonly #layouts = new Map<string, Layout>();
  #periodMs = 0;
  #last: { time: number; values: number[] } | undefined;

  /** `spacingMs` is how far apart the store's samples are at the least. */
  constructor(probe: string, spacingMs: number) {
    this.#probe = probe;
    this.#spacingMs = spacingMs;
  }

  /** Takes the tracks of one stretch of time after another. */
  *moments(tracks: readonly Track[]): Generator<Moment> {
    const byTime = new Map<number, number[]>();
    for (const { series, periodMs, times, values } of tracks) {
      const number = this.#numberOf(series);
      this.#periodMs = Math.max(this.#periodMs, this.#spacingMs, periodMs);
      times.forEach((time, at) => {
        if (!byTime.has(time)) byTime.set(time, []);
        byTime.get(time)![number] = values[at]!;
      });
    }
    for (const time of Float64Array.from(byTime.keys()).sort()) {
      // Stores differ in whether a range includes its start.
      if (time > (this.#last?.time ?? -Infinity)) yield { time, samples: [this.#sample(time, byTime.get(time)!)] };
    }
  }

  #sample(time: number, values: number[]): Sample {
    const numbers = Object.keys(values).map(Number);
    const key = numbers.join();
    let layout = this.#layouts.get(key);
    if (!layout) {
      const series = numbers.map((number) => this.#series[number]!);
      this.#layouts.set(key, (layout = { probe: this.#probe, periodMs: this.#periodMs, series }));
    }
    // Across a gap there is no rate, as the node may have restarted in it.
    const last = this.#last && time - this.#last.time <= 2.5 * this.#periodMs ? this.#last : undefined;
    this.#last = { time, values };
    return {
      layout,
      values: Float64Array.from(numbers, (number) => values[number]!),
      deltas: Float64Array.from(numbers, (number) => values[number]! - (last?.values[number] ?? NaN)),
      elapsedMs: last ? time - last.time : 0,
    };
  }

  #numberOf(series: Series): number {
    const key = JSON.stringify(series);
    if (!this.#numbers.has(key)) this.#numbers.set(key, this.#series.push(series) - 1);
    return this.#numbers.get(key)!;
  }
}
