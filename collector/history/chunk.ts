// A chunk is one segment turned into columns:
//
//   version, frame count, the frames' times, (layout id, row count, table) for each layout, CRC-32
//
// A table is the frames that it has rows in, their elapsed times, and a column for each series. Times and tables stand
// behind their lengths, so a reader skips the probes that it does not need.
import { crc32 } from "node:zlib";
import type { Layout, Sample } from "../../shared/series.ts";
import { ByteReader, ByteWriter } from "../../shared/wire/bytes.ts";
import { emptySample } from "../../shared/wire/readings.ts";
import { BitReader, BitWriter } from "./bits.ts";
import { readColumn, writeColumn } from "./column.ts";
import { INTEGER_LIMIT, readIntegers, writeIntegers } from "./integers.ts";
import { momentsOf, type Moment } from "./moments.ts";

const VERSION = 1;

export interface Chunk {
  bytes: Uint8Array;
  /** The earliest and latest time in it, in Unix ms. */
  start: number;
  end: number;
}

interface Table {
  frames: number[];
  /** Where each row begins in `cells`: its elapsed time, then each series' value and delta. */
  rows: number[];
}

// Working space, kept between chunks because making it anew would cost more than the encoding.
const bits = new BitWriter();
let cells = new Float64Array(1 << 16);
let column = { values: new Float64Array(256), deltas: new Float64Array(256) };

function gather(moments: Iterable<Moment>): { times: number[]; tables: Map<Sample, Table> } {
  const times: number[] = [];
  const tables = new Map<Sample, Table>();
  let used = 0;
  for (const { time, samples } of moments) {
    for (const sample of samples) {
      let table = tables.get(sample);
      if (!table) tables.set(sample, (table = { frames: [], rows: [] }));
      table.frames.push(times.length);
      table.rows.push(used);
      const { values, deltas } = sample;
      if (used + 1 + 2 * values.length > cells.length) {
        const larger = new Float64Array(2 * (used + 1 + 2 * values.length));
        larger.set(cells);
        cells = larger;
      }
      cells[used++] = sample.elapsedMs;
      for (let index = 0; index < values.length; index++) {
        cells[used++] = values[index]!;
        cells[used++] = deltas[index]!;
      }
    }
    times.push(time);
  }
  return { times, tables };
}

/** How long after its table's last row a row's frame came. A probe's own elapsed time is nearly always just that. */
function sinceLastRow(times: ArrayLike<number>, frames: ArrayLike<number>, row: number, layout: Layout): number {
  return row > 0 ? times[frames[row]!]! - times[frames[row - 1]!]! : Math.round(layout.periodMs);
}

function writeNumbers(count: number, numberAt: (row: number) => number): void {
  for (let row = 0; row < count; row++) {
    const number = (column.values[row] = numberAt(row));
    if (!(Math.abs(number) < INTEGER_LIMIT)) throw new RangeError("a time is out of range");
  }
  if (count > 0) writeIntegers(bits, column.values, count);
}

function writeTable(layout: Layout, { frames, rows }: Table, times: readonly number[]): void {
  writeNumbers(rows.length, (row) => frames[row]! - (row > 0 ? frames[row - 1]! : -1));
  writeNumbers(rows.length, (row) => cells[rows[row]!]! - sinceLastRow(times, frames, row, layout));
  const { values, deltas } = column;
  for (let cell = 1; cell < 2 * layout.series.length; cell += 2) {
    for (let row = 0; row < rows.length; row++) {
      values[row] = cells[rows[row]! + cell]!;
      deltas[row] = cells[rows[row]! + cell + 1]!;
    }
    writeColumn(bits, column, rows.length);
  }
}

/** Turns a segment's bytes into a chunk. It throws a `RangeError` at times that no clock gives. */
export function encodeChunk(segment: Uint8Array, offsetMs: number, idOf: (layout: Layout) => number): Chunk {
  const { times, tables } = gather(momentsOf(segment, offsetMs));
  if (column.values.length < times.length) {
    column = { values: new Float64Array(times.length), deltas: new Float64Array(times.length) };
  }
  const writer = new ByteWriter(4096);
  // A chunk that was given up may have left bits behind.
  bits.take();
  writer.varint(VERSION);
  writer.varint(times.length);
  writeNumbers(1, () => times[0]!);
  writeNumbers(times.length - 1, (row) => times[row + 1]! - times[row]!);
  writer.delimited(bits.take());
  for (const [{ layout }, table] of tables) {
    writer.varint(idOf(layout));
    writer.varint(table.rows.length);
    writeTable(layout, table, times);
    writer.delimited(bits.take());
  }
  const bytes = Buffer.concat([writer.view()], writer.length + 4);
  bytes.writeUInt32LE(crc32(writer.view()), writer.length);
  return { bytes, start: times.reduce((a, b) => Math.min(a, b)), end: times.reduce((a, b) => Math.max(a, b)) };
}

function runningTotals(numbers: Float64Array, total: number): Float64Array {
  for (let row = 0; row < numbers.length; row++) numbers[row] = total += numbers[row]!;
  return numbers;
}

/** Decodes a table, and returns what gives its sample in each frame in turn. */
function readTable(reader: BitReader, layout: Layout, count: number, times: Float64Array) {
  const width = layout.series.length;
  const space = new Float64Array((2 + 2 * width) * count);
  const stretch = (index: number): Float64Array => space.subarray(index * count, (index + 1) * count);
  const frames = runningTotals(readIntegers(reader, stretch(2 * width)), -1);
  const elapsed = readIntegers(reader, stretch(2 * width + 1));
  for (let index = 0; index < width; index++) {
    readColumn(reader, { values: stretch(index), deltas: stretch(width + index) });
  }
  const sample = emptySample(layout);
  let row = 0;
  return (frame: number): Sample | undefined => {
    if (row === count || frames[row] !== frame) return undefined;
    for (let index = 0; index < width; index++) {
      sample.values[index] = space[index * count + row]!;
      sample.deltas[index] = space[(width + index) * count + row]!;
    }
    sample.elapsedMs = elapsed[row]! + sinceLastRow(times, frames, row++, layout);
    return sample;
  };
}

/** The moments of the layouts that `layoutOf` gives. At damage it throws, before any moment is handed out. */
export function decodeChunk(bytes: Buffer, layoutOf: (id: number) => Layout | undefined): Iterable<Moment> {
  const body = bytes.subarray(0, -4);
  if (body.length === 0 || crc32(body) !== bytes.readUInt32LE(body.length))
    throw new RangeError("its checksum is wrong");
  const reader = new ByteReader(body);
  const version = reader.varint();
  if (version !== VERSION) throw new RangeError(`it has format ${version}, which needs a newer Wakeherd`);

  const times = new Float64Array(reader.varint());
  const clock = new BitReader(reader.delimited());
  readIntegers(clock, times.subarray(0, 1));
  if (times.length > 1) readIntegers(clock, times.subarray(1));
  runningTotals(times, 0);
  const tables: ((frame: number) => Sample | undefined)[] = [];
  while (!reader.done) {
    const layout = layoutOf(reader.varint());
    const count = reader.varint();
    const table = reader.delimited();
    if (layout) tables.push(readTable(new BitReader(table), layout, count, times));
  }
  return interleave(times, tables);
}

function* interleave(times: Float64Array, tables: ((frame: number) => Sample | undefined)[]): Generator<Moment> {
  for (let frame = 0; frame < times.length; frame++) {
    const samples: Sample[] = [];
    for (const sampleIn of tables) {
      const sample = sampleIn(frame);
      if (sample) samples.push(sample);
    }
    if (samples.length > 0) yield { time: times[frame]!, samples };
  }
}
