import { instancesOf } from "../../shared/facts/catalogue.ts";
import type { Fact, FactInstance } from "../../shared/facts/fact.ts";
import type { Layout, Sample } from "../../shared/series.ts";
import { emptySample } from "../../shared/wire/readings.ts";
import { Space } from "./codec/space.ts";
import { everySeries, loadRow, type Column, type Table } from "./sheet.ts";
import { StepCuts } from "./step-cuts.ts";
import { wordCode, wordNumber, type Summary } from "./summary.ts";

export interface Derived {
  fact: Fact;
  instance: FactInstance;
}

/** It spares `Deriver.run` a look at each time. */
export const ALL_TIME = { from: -Infinity, to: Infinity };

/** Few enough that the readings of every instance stay in the processor's cache. */
const READINGS_AT_A_GO = 32_768;
const space = new Space();
const cuts = new StepCuts();

function readerOf({ fact, instance }: Derived): (sample: Sample) => number {
  if (instance.compute) return instance.compute;
  return (sample) => {
    const value = instance.read(sample);
    return typeof value === "string" ? wordCode(fact, value) : Number(value);
  };
}

/** Fills `into` with the times of the rows from `first` on, until one lies outside the range. It says how many. */
function timesWithin(
  frames: Float64Array,
  first: number,
  times: Float64Array,
  from: number,
  to: number,
  into: Float64Array,
): number {
  const most = Math.min(into.length, frames.length - first);
  for (let count = 0; count < most; count++) {
    const time = times[frames[first + count]! | 0]!;
    if (time < from || time > to) return count;
    into[count] = time;
  }
  return most;
}

/** They are in order of place, and most often all there. */
function columnAt(columns: readonly Column[], place: number): Column {
  let [low, high] = [0, Math.min(place, columns.length - 1)];
  while (columns[high]!.place !== place) {
    const middle = (low + high) >> 1;
    if (columns[middle]!.place < place) low = middle + 1;
    else high = middle;
  }
  return columns[high]!;
}

/** Derives some facts from the tables of one layout, with the formulas that rules and the live view use. */
export class Deriver {
  readonly derived: readonly Derived[];
  /** The series that they read. */
  readonly places: readonly number[];
  /** Those that have no formula for whole columns. */
  readonly #singly: { index: number; read: ReturnType<typeof readerOf> }[];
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
    this.#singly = this.derived.flatMap((each, index) =>
      each.instance.computeRows ? [] : { index, read: readerOf(each) },
    );
    this.#sample = emptySample(layout);
  }

  /** Gives `take` the readings from `from` to `to` of each of `derived`, in one go or several. NaN is missing. */
  run(
    table: Table,
    sheetTimes: Float64Array,
    { from, to }: { from: number; to: number },
    take: (index: number, times: Float64Array, readings: Float64Array) => void,
  ): void {
    const { frames, elapsed, columns } = table;
    const most = Math.min(frames.length, Math.max(16, Math.floor(READINGS_AT_A_GO / this.derived.length)));
    const allTimes = space.reset().take(most);
    const hasEveryTime = frames.length === sheetTimes.length && from === -Infinity && to === Infinity;
    const readings = space.take(most * this.derived.length);
    for (let first = 0; first < frames.length; first++) {
      const count = hasEveryTime
        ? Math.min(most, frames.length - first)
        : timesWithin(frames, first, sheetTimes, from, to, allTimes);
      if (count === 0) continue;
      const times = hasEveryTime ? sheetTimes.subarray(first, first + count) : allTimes.subarray(0, count);
      if (this.#singly.length > 0) this.#readSingly(table, first, count, readings);
      for (let index = 0; index < this.derived.length; index++) {
        const { fact, instance } = this.derived[index]!;
        const own = readings.subarray(index * count, (index + 1) * count);
        instance.computeRows?.(columnAt(columns, instance.places![0]!), elapsed, first, own);
        if (fact.type === "string") for (let at = 0; at < count; at++) own[at] = wordNumber(own[at]!, times[at]!);
        take(index, times, own);
      }
      first += count - 1;
    }
  }

  /** Adds the readings of each of `derived` to its summary. */
  summarise(
    table: Table,
    sheetTimes: Float64Array,
    range: { from: number; to: number },
    { stepMs, extremes }: { stepMs: number; extremes: boolean },
    summaryOf: (index: number) => Summary,
  ): void {
    this.run(table, sheetTimes, range, (index, times, readings) => {
      if (index === 0) cuts.find(times, stepMs);
      summaryOf(index).addReadings(cuts, readings, extremes);
    });
  }

  #readSingly(table: Table, first: number, count: number, readings: Float64Array): void {
    const singly = this.#singly;
    const sample = this.#sample;
    for (let row = 0; row < count; row++) {
      loadRow(table, first + row, sample);
      for (let at = 0; at < singly.length; at++) {
        const { index, read } = singly[at]!;
        readings[index * count + row] = read(sample);
      }
    }
  }
}
