import type { Layout, Sample } from "../../shared/series.ts";
import { readSegment } from "../../shared/wire/segment.ts";
import { INTEGER_LIMIT } from "./codec/integers.ts";
import type { Space } from "./codec/space.ts";
import type { UnstoredPart } from "./segment.ts";

export interface Column {
  /** Of its series in the layout. */
  place: number;
  values: Float64Array;
  deltas: Float64Array;
}

/** The samples of one layout, a row for each. */
export interface Table {
  layout: Layout;
  /** Each row's index in the sheet's `times`, from the lowest. */
  frames: Float64Array;
  elapsed: Float64Array;
  columns: Column[];
}

/** A stretch of one node's readings, in columns. */
export interface Sheet {
  /** Of each frame, in whole Unix ms by the collector's clock. */
  times: Float64Array;
  tables: Table[];
}

/** The places of the series to decode, from the lowest, or `undefined` to leave the table out. */
export type Wanted = (layout: Layout) => readonly number[] | undefined;

const allPlaces = new WeakMap<Layout, number[]>();

export function everySeries(layout: Layout): readonly number[] {
  if (!allPlaces.has(layout)) allPlaces.set(layout, [...layout.series.keys()]);
  return allPlaces.get(layout)!;
}

let ramp = new Float64Array(0);

/** The `frames` of a table that has a row in each. They must not be changed. */
export function everyFrame(count: number): Float64Array {
  if (ramp.length < count) ramp = Float64Array.from({ length: 2 * count }, (_, frame) => frame);
  return ramp.subarray(0, count);
}

/** Rows as they come: the frame, the elapsed time, then each series' value and delta. */
let cells = new Float64Array(1 << 16);

interface Rows {
  places: readonly number[] | undefined;
  /** Where each begins in `cells`. */
  starts: number[];
}

function columnAt(cell: number, starts: readonly number[], space: Space): Float64Array {
  const column = space.take(starts.length);
  const from = cells;
  for (let row = 0; row < column.length; row++) column[row] = from[starts[row]! + cell]!;
  return column;
}

function tableOf(layout: Layout, places: readonly number[], starts: readonly number[], space: Space): Table {
  const columns = places.map((place, at) => {
    const [values, deltas, from] = [space.take(starts.length), space.take(starts.length), cells];
    for (let row = 0; row < starts.length; row++) {
      const cell = starts[row]! + 2 + 2 * at;
      values[row] = from[cell]!;
      deltas[row] = from[cell + 1]!;
    }
    return { place, values, deltas };
  });
  return { layout, frames: columnAt(0, starts, space), elapsed: columnAt(1, starts, space), columns };
}

function checked(ms: number): number {
  if (!(Math.abs(ms) < INTEGER_LIMIT / 4)) throw new RangeError("a time is out of range");
  return ms;
}

/** It throws a `RangeError` at times that no clock gives. */
export function sheetOfSegment({ bytes, offsetMs, skipped }: UnstoredPart, wanted: Wanted, space: Space): Sheet {
  const times: number[] = [];
  const found = new Map<Sample, Rows>();
  let used = 0;
  for (const { frame, samples } of readSegment(bytes)) {
    if (skipped-- > 0) continue;
    for (const sample of samples) {
      let rows = found.get(sample);
      if (!rows) found.set(sample, (rows = { places: wanted(sample.layout), starts: [] }));
      const { places } = rows;
      if (!places) continue;
      rows.starts.push(used);
      if (used + 2 + 2 * places.length > cells.length) {
        const larger = new Float64Array(2 * (used + 2 + 2 * places.length));
        larger.set(cells);
        cells = larger;
      }
      const into = cells;
      const { values, deltas } = sample;
      into[used++] = times.length;
      into[used++] = checked(sample.elapsedMs);
      for (let at = 0; at < places.length; at++) {
        into[used++] = values[places[at]!]!;
        into[used++] = deltas[places[at]!]!;
      }
    }
    times.push(checked(Math.round(frame.time + offsetMs)));
  }
  const sheet: Sheet = { times: space.take(times.length), tables: [] };
  sheet.times.set(times);
  for (const [{ layout }, { places, starts }] of found) {
    if (places) sheet.tables.push(tableOf(layout, places, starts, space));
  }
  return sheet;
}

function joined(arrays: readonly Float64Array[], space: Space): Float64Array {
  const whole = space.take(arrays.reduce((length, array) => length + array.length, 0));
  arrays.reduce((at, array) => (whole.set(array, at), at + array.length), 0);
  return whole;
}

/** One sheet of several that follow each other and have all their columns. */
export function joinSheets(sheets: readonly Sheet[], space: Space): Sheet {
  const byLayout = new Map<Layout, Table[][]>();
  let before = 0;
  for (const { times, tables } of sheets) {
    for (const own of tables) {
      const table = { ...own, frames: space.take(own.frames.length) };
      for (let row = 0; row < own.frames.length; row++) table.frames[row] = before + own.frames[row]!;
      const chains = byLayout.get(table.layout) ?? [];
      // One segment has two tables of a layout if a probe went back to it.
      const chain = chains.find((pieces) => pieces.at(-1)!.frames.at(-1)! < table.frames[0]!);
      if (chain) chain.push(table);
      else byLayout.set(table.layout, [...chains, [table]]);
    }
    before += times.length;
  }
  const tables = [...byLayout.values()].flat().map((pieces): Table => {
    const join = (of: (table: Table) => Float64Array): Float64Array => joined(pieces.map(of), space);
    const columns = pieces[0]!.columns.map(({ place }) => ({
      place,
      values: join((table) => table.columns[place]!.values),
      deltas: join((table) => table.columns[place]!.deltas),
    }));
    return {
      layout: pieces[0]!.layout,
      frames: join(({ frames }) => frames),
      elapsed: join(({ elapsed }) => elapsed),
      columns,
    };
  });
  return {
    times: joined(
      sheets.map(({ times }) => times),
      space,
    ),
    tables,
  };
}

/** Puts a row into a sample of the table's layout. */
export function loadRow({ elapsed, columns }: Table, row: number, sample: Sample): void {
  sample.elapsedMs = elapsed[row]!;
  for (let at = 0; at < columns.length; at++) {
    const { place, values, deltas } = columns[at]!;
    sample.values[place] = values[row]!;
    sample.deltas[place] = deltas[row]!;
  }
}
