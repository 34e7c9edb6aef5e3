import { instancesOf } from "../../shared/facts/catalogue.ts";
import type { Fact, FactInstance } from "../../shared/facts/fact.ts";
import type { Layout, Sample } from "../../shared/series.ts";
import { emptySample } from "../../shared/wire/readings.ts";
import { Space } from "./codec/space.ts";
import { everySeries, loadRow, type Table } from "./sheet.ts";
import { wordCode, wordNumber } from "./summary.ts";

export interface Derived {
  fact: Fact;
  instance: FactInstance;
}

/** Few enough that the readings of every instance stay in the processor's cache. */
const READINGS_AT_A_GO = 32_768;
const space = new Space();

function readerOf({ fact, instance }: Derived): (sample: Sample) => number {
  if (instance.compute) return instance.compute;
  return (sample) => {
    const value = instance.read(sample);
    return typeof value === "string" ? wordCode(fact, value) : Number(value);
  };
}

/** Derives some facts from the tables of one layout, with the formulas that rules and the live view use. */
export class Deriver {
  readonly derived: readonly Derived[];
  /** The series that they read. */
  readonly places: readonly number[];
  readonly #readers: ReturnType<typeof readerOf>[];
  readonly #sample: Sample;

  constructor(layout: Layout, facts: readonly Fact[], takes: (instance: FactInstance) => boolean = () => true) {
    this.derived = facts.flatMap((fact) =>
      instancesOf(fact, layout)
        .filter(takes)
        .map((instance) => ({ fact, instance })),
    );
    const places = this.derived.map(({ instance }) => instance.places);
    this.places = places.every((some) => some !== undefined)
      ? [...new Set(places.flat())].sort((a, b) => a - b)
      : everySeries(layout);
    this.#readers = this.derived.map(readerOf);
    this.#sample = emptySample(layout);
  }

  /** Gives `take` the readings from `from` to `to` of each of `derived`, in one go or several. NaN is missing. */
  run(
    table: Table,
    sheetTimes: Float64Array,
    { from, to }: { from: number; to: number },
    take: (index: number, times: Float64Array, readings: Float64Array) => void,
  ): void {
    const readers = this.#readers;
    const sample = this.#sample;
    const { frames } = table;
    const most = Math.min(frames.length, Math.max(16, Math.floor(READINGS_AT_A_GO / readers.length)));
    const times = space.reset().take(most);
    const readings = space.take(most * readers.length);
    for (let row = 0; row < frames.length;) {
      let count = 0;
      for (; row < frames.length && count < most; row++) {
        const time = sheetTimes[frames[row]! | 0]!;
        if (time < from || time > to) continue;
        loadRow(table, row, sample);
        for (let index = 0, at = count; index < readers.length; index++, at += most)
          readings[at] = readers[index]!(sample);
        times[count++] = time;
      }
      const taken = times.subarray(0, count);
      for (const [index, { fact }] of this.derived.entries()) {
        const own = readings.subarray(index * most);
        if (fact.type === "string") for (let at = 0; at < count; at++) own[at] = wordNumber(own[at]!, times[at]!);
        take(index, taken, own);
      }
    }
  }
}
