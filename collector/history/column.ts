// One series over the rows of a chunk. Nearly every reading is the last one plus a whole delta, so the column is those
// deltas. The others (the first, the edges of a gap, fractions) follow it in a list, written out in full.
import { unzigzag, zigzag } from "../../shared/wire/bytes.ts";
import type { BitReader, BitWriter } from "./bits.ts";
import { INTEGER_LIMIT, readIntegers, writeIntegers } from "./integers.ts";

export interface Column {
  values: Float64Array;
  deltas: Float64Array;
}

const WHOLE = 0;
const MISSING = 1;
const DOUBLE = 2;
/** It is what the reader would expect: for a delta, the value less the last one. */
const EXPECTED = 3;

function writeNumber(writer: BitWriter, number: number, expected: number): void {
  if (Number.isNaN(number)) return writer.bits(MISSING, 2);
  if (Object.is(number, expected)) return writer.bits(EXPECTED, 2);
  const whole = Number.isInteger(number) && Math.abs(number) < 2 ** 52 && !Object.is(number, -0);
  writer.bits(whole ? WHOLE : DOUBLE, 2);
  if (whole) writer.sized(zigzag(number));
  else writer.double(number);
}

function readNumber(reader: BitReader, expected: number): number {
  const form = reader.bits(2);
  if (form === WHOLE) return unzigzag(reader.sized());
  return form === MISSING ? NaN : form === EXPECTED ? expected : reader.double();
}

/** Whether a reading is the last one plus a whole delta. The column cannot tell -0 from 0. */
function follows(last: number, value: number, delta: number): boolean {
  const whole = Math.floor(delta) === delta && Math.abs(delta) < INTEGER_LIMIT;
  return whole && last + delta === value && !Object.is(delta, -0) && !Object.is(value, -0);
}

let steps = new Float64Array(0);

/** Writes the first `count` readings. A missing value has no delta. */
export function writeColumn(writer: BitWriter, { values, deltas }: Column, count: number): void {
  if (steps.length < count) steps = new Float64Array(2 * count);
  const exceptions: number[] = [];
  for (let row = 0, last = NaN, step = 0; row < count; last = values[row++]!) {
    if (follows(last, values[row]!, deltas[row]!)) step = deltas[row]!;
    else if (!Number.isNaN(last) || !Number.isNaN(values[row])) exceptions.push(row);
    // Under an exception or a gap the step is ignored, and repeating the last costs least. The first row is always one.
    if (row > 0) steps[row - 1] = step;
  }
  if (count > 1) writeIntegers(writer, steps, count - 1);
  let next = 0;
  writer.near(exceptions.length, 1);
  for (const row of exceptions) {
    const last = row > 0 ? values[row - 1]! : NaN;
    writer.near(row - next, 0);
    writeNumber(writer, values[row]!, last);
    writeNumber(writer, deltas[row]!, values[row]! - last);
    next = row + 1;
  }
}

/** Reads as many readings as `column` has room for. */
export function readColumn(reader: BitReader, { values, deltas }: Column): void {
  const count = values.length;
  if (count > 1) readIntegers(reader, deltas.subarray(1));
  let last = NaN;
  for (let left = reader.near(1), row = 0; left >= 0; left--, row++) {
    for (const end = left > 0 ? row + reader.near(0) : count; row < end; row++) {
      if (Number.isNaN(last)) deltas[row] = NaN;
      values[row] = last += deltas[row]!;
    }
    if (left === 0) return;
    const value = readNumber(reader, last);
    deltas[row] = readNumber(reader, value - last);
    values[row] = last = value;
  }
}
