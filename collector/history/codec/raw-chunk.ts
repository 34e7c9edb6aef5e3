// A raw chunk is a sheet. Its head is the frames' times. Each part is a table, named by its layout: the frames that it
// has rows in and their elapsed times, and then a column for each series, all behind their lengths.
import type { Layout } from "../../../shared/series.ts";
import { ByteWriter } from "../../../shared/wire/bytes.ts";
import { layoutText } from "../../../shared/wire/layouts.ts";
import type { Column, Sheet, Table, Wanted } from "../sheet.ts";
import { BitWriter, type BitReader } from "./bits.ts";
import { readColumn, writeColumn } from "./column.ts";
import { open, type Draft } from "./envelope.ts";
import { readIntegers, writeIntegers } from "./integers.ts";
import { scratchArray, type Space } from "./space.ts";

const bits = new BitWriter();
const numbersFor = scratchArray();

function writeCopy(numbers: Float64Array): void {
  const copy = numbersFor(numbers.length);
  copy.set(numbers);
  bits.sized(numbers.length);
  writeIntegers(bits, copy, numbers.length);
}

function readCopy(reader: BitReader, space: Space): Float64Array {
  const numbers = space.take(reader.sized());
  readIntegers(reader, numbers, numbers.length);
  return numbers;
}

/** Adds or takes off the time since the table's last row. A probe's own elapsed time is nearly always just that. */
function shiftElapsed({ layout, frames, elapsed }: Table, times: Float64Array, sign: number, into: Float64Array): void {
  let last = times[frames[0]!]! - Math.round(layout.periodMs);
  for (let row = 0; row < frames.length; row++) {
    const time = times[frames[row]! | 0]!;
    into[row] = elapsed[row]! + sign * (time - last);
    last = time;
  }
}

/** It pauses after each column, so that the caller can spread a large sheet over several turns. */
export function* draftRawChunk({ times, tables }: Sheet): Generator<void, Draft> {
  writeCopy(times);
  const draft: Draft = { head: bits.take().slice(), parts: [], start: Infinity, end: -Infinity, weight: 0 };
  for (const time of times) {
    if (time < draft.start) draft.start = time;
    if (time > draft.end) draft.end = time;
  }
  for (const table of tables) {
    const count = table.frames.length;
    const writer = new ByteWriter(64 + count * table.columns.length);
    writeCopy(table.frames);
    shiftElapsed(table, times, -1, numbersFor(count));
    writeIntegers(bits, numbersFor(count), count);
    writer.delimited(bits.take());
    for (const column of table.columns) {
      writeColumn(bits, column);
      writer.delimited(bits.take());
      yield;
    }
    draft.parts.push({ name: layoutText(table.layout), bytes: writer.view() });
    draft.weight += count * (1 + table.columns.length);
  }
  return draft;
}

function readTable(reader: BitReader, layout: Layout, places: readonly number[], times: Float64Array, space: Space) {
  let end = reader.enter();
  const frames = readCopy(reader, space);
  const count = frames.length;
  const table: Table = { layout, frames, elapsed: space.take(count), columns: [] };
  readIntegers(reader, table.elapsed, count);
  shiftElapsed(table, times, 1, table.elapsed);
  let place = -1;
  for (const wanted of places) {
    for (; place < wanted; place++) {
      reader.at = end;
      end = reader.enter();
    }
    const column: Column = { place, values: space.take(count), deltas: space.take(count) };
    readColumn(reader, column);
    table.columns.push(column);
  }
  return table;
}

/** The tables and columns that are wanted. It throws at damage. */
export function readRawChunk(bytes: Uint8Array, layoutOf: (id: number) => Layout, wanted: Wanted, space: Space): Sheet {
  let times: Float64Array;
  const tables: Table[] = [];
  open(
    bytes,
    (reader) => (times = readCopy(reader, space)),
    (reader, id) => {
      const layout = layoutOf(id);
      const places = wanted(layout);
      if (places) tables.push(readTable(reader, layout, places, times, space));
    },
  );
  return { times: times!, tables };
}
