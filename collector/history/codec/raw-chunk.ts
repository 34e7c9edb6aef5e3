// A raw chunk is a sheet. Its shared items are the frames' times, and then the cadences: in which frames a table has rows,
// and their elapsed times. Probes that run together share one. Each part is a table, named by its layout, with an item
// for each series.
import type { Layout } from "../../../shared/series.ts";
import { layoutText } from "../../../shared/wire/layouts.ts";
import { everyFrame, type Column, type Sheet, type Table, type Wanted } from "../sheet.ts";
import { BitWriter, type BitReader } from "./bits.ts";
import { readColumn, writeColumn } from "./column.ts";
import type { Draft, Envelope } from "./envelope.ts";
import { readIntegers, writeIntegers } from "./integers.ts";
import { areEqual, scratchArray, type Space } from "./space.ts";

type Cadence = Pick<Table, "frames" | "elapsed">;

const numbersFor = scratchArray();

function writeCopy(bits: BitWriter, numbers: Float64Array): void {
  const copy = numbersFor(numbers.length);
  copy.set(numbers);
  bits.sized(numbers.length);
  writeIntegers(bits, copy, numbers.length);
}

/** Frames come a period apart, and one that is late does not delay the next, so only the lateness is written. */
function writeTimes(bits: BitWriter, times: Float64Array): void {
  const count = times.length;
  const period = bits.isHasty || count < 2 ? 0 : Math.round((times[count - 1]! - times[0]!) / (count - 1));
  const rest = numbersFor(count);
  for (let frame = 0; frame < count; frame++) rest[frame] = times[frame]! - frame * period;
  bits.signed(period);
  bits.sized(count);
  writeIntegers(bits, rest, count);
}

function readTimes(reader: BitReader, space: Space): Float64Array {
  const period = reader.signed();
  const times = readCopy(reader, space);
  if (period !== 0) for (let frame = 1; frame < times.length; frame++) times[frame]! += frame * period;
  return times;
}

function readCopy(reader: BitReader, space: Space): Float64Array {
  const numbers = space.take(reader.count());
  readIntegers(reader, numbers, numbers.length);
  return numbers;
}

/** Gives each row the time since the last. A probe's own elapsed time is nearly always just that. */
function findGaps(frames: Float64Array, times: Float64Array, gaps: Float64Array): void {
  const count = frames.length;
  if (count === times.length) {
    for (let row = 0, last = times[0]!; row < count; row++) gaps[row] = -last + (last = times[row]!);
  } else {
    for (let row = 0, last = times[frames[0]!]!; row < count; row++)
      gaps[row] = -last + (last = times[frames[row]! | 0]!);
  }
}

function writeCadence(bits: BitWriter, { frames, elapsed }: Cadence, times: Float64Array): void {
  bits.few(Number(frames.length < times.length), 1);
  if (frames.length < times.length) writeCopy(bits, frames);
  const rest = numbersFor(frames.length);
  findGaps(frames, times, rest);
  let hasRest = false;
  for (let row = 1; row < frames.length; row++) if ((rest[row] = elapsed[row]! - rest[row]!) !== 0) hasRest = true;
  bits.signed(elapsed[0]!);
  bits.few(Number(hasRest), 1);
  if (hasRest) writeIntegers(bits, rest, frames.length);
}

function readCadence(reader: BitReader, times: Float64Array, space: Space): Cadence {
  const frames = reader.bits(1) === 1 ? readCopy(reader, space) : everyFrame(times.length);
  const elapsed = space.take(frames.length);
  findGaps(frames, times, elapsed);
  elapsed[0] = reader.signed();
  if (reader.bits(1) === 1) {
    const rest = numbersFor(frames.length);
    readIntegers(reader, rest, frames.length);
    for (let row = 1; row < frames.length; row++) elapsed[row]! += rest[row]!;
  }
  return { frames, elapsed };
}

/** It pauses after each column, so that the caller can spread a large sheet over several turns. */
export function* draftRawChunk({ times, tables }: Sheet, isFinal: boolean, mayAdapt = isFinal): Generator<void, Draft> {
  const weight = tables.reduce((sum, { frames, columns }) => sum + frames.length * (1 + columns.length), 0);
  const bits = new BitWriter(!isFinal, 2 * weight);
  // Every query reads the times.
  bits.mayAdapt = false;
  writeTimes(bits, times);
  bits.mayAdapt = mayAdapt;
  const sizes = [bits.endItem()];
  const cadences: Cadence[] = [];
  const parts = tables.map((table) => {
    const { layout, frames, elapsed, columns } = table;
    let cadence = cadences.findIndex((other) => areEqual(other.frames, frames) && areEqual(other.elapsed, elapsed));
    if (cadence < 0) {
      cadence = cadences.push(table) - 1;
      writeCadence(bits, table, times);
      sizes.push(bits.endItem());
    }
    return { name: layoutText(layout), topic: layout.probe, shared: 1 + cadence, itemCount: columns.length };
  });
  for (const { columns } of tables) {
    for (const earlier: Parameters<typeof writeColumn>[2] = []; earlier.length < columns.length;) {
      writeColumn(bits, columns, earlier);
      sizes.push(bits.endItem());
      if (isFinal) yield;
    }
  }
  let [start, end] = [Infinity, -Infinity];
  for (let frame = 0; frame < times.length; frame++) {
    if (times[frame]! < start) start = times[frame]!;
    if (times[frame]! > end) end = times[frame]!;
  }
  return { items: bits.take(), sizes, parts, start, end, weight };
}

/** The tables and columns that are wanted. It throws at damage. */
export function readRawChunk(chunk: Envelope, layoutOf: (id: number) => Layout, wanted: Wanted, space: Space): Sheet {
  chunk.seek(0);
  const times = readTimes(chunk.reader, space);
  const cadences: Cadence[] = [];
  const tables: Table[] = [];
  for (const { id, shared, firstItem } of chunk.parts) {
    const layout = layoutOf(id);
    const places = wanted(layout);
    if (!places) continue;
    if (!cadences[shared]) {
      chunk.seek(shared);
      cadences[shared] = readCadence(chunk.reader, times, space);
    }
    const { frames, elapsed } = cadences[shared];
    const columns: Column[] = [];
    for (const place of places) {
      const column = { place, values: space.take(frames.length), deltas: space.take(frames.length) };
      readColumn(chunk, firstItem, columns, column);
      columns.push(column);
    }
    tables.push({ layout, frames, elapsed, columns });
  }
  return { times, tables };
}
