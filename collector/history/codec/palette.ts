// A column of the tiers often has few different numbers that lie far apart: 0, 50 and 100%, or whole packets a minute.
// It is then stored as a sorted list of those, and each row's place in the list.
import type { BitReader, BitWriter } from "./bits.ts";
import { costOf } from "./integers.ts";
import { readNumbers, writeNumbers } from "./numbers.ts";
import { scratchArray } from "./space.ts";

const HEAD_BITS = 40;
const [sortedFor, placesFor] = [scratchArray(), scratchArray()];

export interface Palette {
  /** From the lowest. Valid until the next call. */
  numbers: Float64Array;
  /** Of each row's number in those. */
  places: Float64Array;
  /** About what the list takes. */
  bits: number;
}

/** `undefined` if too few numbers repeat. */
export function paletteOf(column: Float64Array, count: number): Palette | undefined {
  const sorted = sortedFor(count).subarray(0, count);
  sorted.set(column.subarray(0, count));
  sorted.sort();
  let [length, bits] = [1, HEAD_BITS];
  for (let at = 1; at < count; at++) {
    const gap = sorted[at]! - sorted[length - 1]!;
    if (gap === 0) continue;
    bits += costOf(gap);
    sorted[length++] = sorted[at]!;
  }
  if (length > 0.7 * count) return undefined;
  const places = placesFor(count);
  for (let row = 0; row < count; row++) {
    let [low, high] = [0, length - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (sorted[middle]! < column[row]!) low = middle + 1;
      else high = middle;
    }
    places[row] = low;
  }
  return { numbers: sorted.subarray(0, length), places, bits };
}

export function writePalette(writer: BitWriter, { numbers, places }: Palette, count: number): void {
  writer.sized(numbers.length);
  writeNumbers(writer, numbers, numbers.length);
  writeNumbers(writer, places, count);
}

export function readPalette(reader: BitReader, column: Float64Array, count: number): void {
  const length = reader.count(count);
  const numbers = sortedFor(length);
  readNumbers(reader, numbers, length);
  readNumbers(reader, column, count);
  for (let row = 0; row < count; row++) column[row] = numbers[column[row]!]!;
}
