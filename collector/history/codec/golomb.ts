// Codes that need no table, for short runs of numbers of which most are small. A number's lowest bits stand as they are,
// and the rest behind its length in unary.
import { bitLength, POWERS_OF_TWO, STRIDE, type BitReader, type BitWriter } from "./bits.ts";

const LONGEST = 54;
const tallies = new Int32Array(LONGEST + 1);

/** How many low bits suit these numbers best, and how many bits they then take in all. */
export function bestGolomb(numbers: Float64Array, count: number): { width: number; bits: number } {
  let longest = 0;
  for (let row = 0; row < count; row++) {
    const length = bitLength(numbers[row]!);
    tallies[length]!++;
    if (length > longest) longest = length;
  }
  const best = { width: 0, bits: Infinity };
  // `longer` numbers do not fit the width, by `excess` bits in all.
  for (let width = longest, longer = 0, excess = 0; width >= 0; excess += longer += tallies[width--]!) {
    const bits = count * (width + 1) - longer + 2 * excess;
    if (bits < best.bits) [best.width, best.bits] = [width, bits];
  }
  for (let length = 0; length <= longest; length++) tallies[length] = 0;
  return best;
}

export function writeGolomb(writer: BitWriter, numbers: Float64Array, count: number, width: number): void {
  writer.sized(width);
  for (let row = 0; row < count; row++) {
    const number = numbers[row]!;
    const excess = Math.max(0, bitLength(number) - width);
    writer.bits(0, excess);
    writer.few(1, 1);
    if (excess === 0) writer.bits(number, width);
    else writer.bits(number - POWERS_OF_TWO[width + excess - 1]!, width + excess - 1);
  }
}

/** One number. */
export function readGolomb(reader: BitReader, width: number): number {
  const word = reader.view.getInt32(reader.at >> 3, true) >> (reader.at & 7);
  const excess = 31 - Math.clz32(word & -word);
  const isLonger = Number(excess > 0);
  const rest = width + excess - isLonger;
  if (word !== 0 && excess + 1 + rest <= STRIDE) {
    reader.at += excess + 1 + rest;
    return (isLonger << rest) | ((word >> (excess + 1)) & ((1 << rest) - 1));
  }
  let length = width;
  while (reader.bits(1) === 0) if (++length > LONGEST) throw new RangeError("its numbers are too long");
  return length === width ? reader.bits(width) : POWERS_OF_TWO[length - 1]! + reader.bits(length - 1);
}
