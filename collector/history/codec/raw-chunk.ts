// A raw chunk is a sheet. Its head is the frames' times, and then the cadences: in which frames a table has rows, and
// their elapsed times. Probes that run together share one. Each part is a table, named by its layout: the number of its
// cadence, and a column for each series. All of these stand behind their lengths.
import type { Layout } from "../../../shared/series.ts";
import { ByteWriter } from "../../../shared/wire/bytes.ts";
import { layoutText } from "../../../shared/wire/layouts.ts";
import type { Column, Sheet, Table, Wanted } from "../sheet.ts";
import { BitWriter, type BitReader } from "./bits.ts";
import { readColumn, writeColumn } from "./column.ts";
import { open, type Draft } from "./envelope.ts";
import { readIntegers, writeIntegers } from "./integers.ts";
import { scratchArray, type Space } from "./space.ts";

type Cadence = Pick<Table, "frames" | "elapsed">;

const [hasty, thorough] = [new BitWriter(true), new BitWriter()];
const numbersFor = scratchArray();

function writeCopy(bits: BitWriter, numbers: Float64Array): void {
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

/** Adds or takes off the time since the last row. A probe's own elapsed time is nearly always just that. */
function shiftElapsed({ frames, elapsed }: Cadence, times: Float64Array, sign: number, into: Float64Array): void {
  for (let row = 0, last = times[frames[0]!]!; row < frames.length; row++) {
    const time = times[frames[row]! | 0]!;
    into[row] = elapsed[row]! + sign * (time - last);
    last = time;
  }
}

function areEqual(a: Float64Array, b: Float64Array): boolean {
  let row = 0;
  while (row < a.length && a[row] === b[row]) row++;
  return row === a.length && row === b.length;
}

/** It pauses after each column, so that the caller can spread a large sheet over several turns. */
export function* draftRawChunk({ times, tables }: Sheet, isFinal: boolean): Generator<void, Draft> {
  const bits = isFinal ? thorough : hasty;
  const head = new ByteWriter(64 + times.length);
  writeCopy(bits, times);
  head.delimited(bits.take());
  const draft: Omit<Draft, "head"> = { parts: [], start: Infinity, end: -Infinity, weight: 0 };
  for (let frame = 0; frame < times.length; frame++) {
    draft.start = Math.min(draft.start, times[frame]!);
    draft.end = Math.max(draft.end, times[frame]!);
  }
  const writer = new ByteWriter(
    tables.reduce((size, { frames, columns }) => size + 2 * frames.length * columns.length, 64),
  );
  const cadences: Cadence[] = [];
  for (const table of tables) {
    const { frames, elapsed, columns } = table;
    const count = frames.length;
    let cadence = cadences.findIndex((other) => areEqual(other.frames, frames) && areEqual(other.elapsed, elapsed));
    if (cadence < 0) {
      cadence = cadences.push(table) - 1;
      writeCopy(bits, frames);
      const shifted = numbersFor(count);
      shiftElapsed(table, times, -1, shifted);
      bits.signed(shifted[0]!);
      shifted[0] = 0;
      writeIntegers(bits, shifted, count);
      head.delimited(bits.take());
    }
    const start = writer.length;
    writer.varint(cadence);
    for (const earlier: Parameters<typeof writeColumn>[2] = []; earlier.length < columns.length;) {
      writeColumn(bits, columns, earlier);
      writer.delimited(bits.take());
      yield;
    }
    draft.parts.push({
      name: layoutText(table.layout),
      topic: table.layout.probe,
      bytes: writer.view().subarray(start),
    });
    draft.weight += count * (1 + columns.length);
  }
  return { ...draft, head: head.view() };
}

/** Where the next things that stand behind their lengths begin: `count` of them, or all before `end`. */
function findStarts(reader: BitReader, count: number, end = Infinity): number[] {
  const starts: number[] = [];
  while (starts.length < count && reader.at < end) {
    const next = reader.enter();
    starts.push(reader.at);
    reader.at = next;
  }
  return starts;
}

function readCadence(reader: BitReader, times: Float64Array, space: Space): Cadence {
  const frames = readCopy(reader, space);
  const cadence = { frames, elapsed: space.take(frames.length) };
  const first = reader.signed();
  readIntegers(reader, cadence.elapsed, frames.length);
  cadence.elapsed[0] = first;
  shiftElapsed(cadence, times, 1, cadence.elapsed);
  return cadence;
}

/** The tables and columns that are wanted. It throws at damage. */
export function readRawChunk(bytes: Uint8Array, layoutOf: (id: number) => Layout, wanted: Wanted, space: Space): Sheet {
  let times: Float64Array;
  let inHead: number[];
  const cadences: Cadence[] = [];
  const tables: Table[] = [];
  const readHead = (reader: BitReader, end: number): void => {
    inHead = findStarts(reader, Infinity, end);
    reader.at = inHead[0]!;
    times = readCopy(reader, space);
  };
  open(bytes, readHead, (reader, id) => {
    const layout = layoutOf(id);
    const places = wanted(layout);
    if (!places) return;
    const cadence = reader.varint();
    const starts = findStarts(reader, (places.at(-1) ?? -1) + 1);
    reader.at = inHead[1 + cadence]!;
    const { frames, elapsed } = (cadences[cadence] ??= readCadence(reader, times, space));
    const columns: Column[] = [];
    for (const place of places) {
      const column = { place, values: space.take(frames.length), deltas: space.take(frames.length) };
      readColumn(reader, starts, columns, column);
      columns.push(column);
    }
    tables.push({ layout, frames, elapsed, columns });
  });
  return { times: times!, tables };
}
