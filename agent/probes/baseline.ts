import type { Layout, Sample, Series } from "../../shared/series.ts";
import type { Reading } from "./probe.ts";

const identity = ({ name, labels }: Series): string => JSON.stringify([name, labels ?? {}]);

/** Turns one probe's readings into samples, by remembering the last. */
export class Baseline {
  #sample: Sample | undefined;
  #remainders = new Float64Array(0);
  #time = 0;

  /** The sample is overwritten by the next call. */
  advance({ layout, values, remainders, newFromZero }: Reading, time: number): Sample {
    const { length } = values;
    if (length !== layout.series.length) throw new Error("its values do not match its series");
    const elapsedMs = this.#sample ? Math.max(1, Math.round(time - this.#time)) : 0;
    const sample = this.#sample?.layout === layout ? this.#sample : this.#rearrange(layout, newFromZero);
    const { values: last, deltas } = sample;
    const lastRemainders = this.#remainders;
    for (let index = 0; index < length; index++) deltas[index] = values[index]! - last[index]!;
    last.set(values);
    if (remainders) {
      // Two rounded counters that are close differ exactly, and so do their small remainders.
      for (let index = 0; index < length; index++) deltas[index]! += remainders[index]! - lastRemainders[index]!;
      lastRemainders.set(remainders);
    }
    sample.elapsedMs = elapsedMs;
    this.#time = time;
    return sample;
  }

  forget(): void {
    this.#sample = undefined;
  }

  /** Carries the last values of the series that remain over to their new places. */
  #rearrange(layout: Layout, newFromZero = false): Sample {
    const { length } = layout.series;
    const before = this.#sample;
    const places = new Map(before?.layout.series.map((series, index) => [identity(series), index]));
    const values = new Float64Array(length).fill(before && newFromZero ? 0 : NaN);
    const remainders = new Float64Array(length);
    layout.series.forEach((series, index) => {
      const place = places.get(identity(series));
      if (place === undefined) return;
      values[index] = before!.values[place]!;
      remainders[index] = this.#remainders[place]!;
    });
    this.#remainders = remainders;
    return (this.#sample = { layout, values, deltas: new Float64Array(length), elapsedMs: 0 });
  }
}
