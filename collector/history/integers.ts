// A column of whole numbers, stored as its differences from a guess. The guess is a typical value, or else the number
// before, whichever fits better. The differences are divided by their common factor (pages, sectors), and where most
// are zero only the others are written, each behind the length of the run that it ends.
import { unzigzag, zigzag } from "../../shared/wire/bytes.ts";
import { bitLength, type BitReader, type BitWriter } from "./bits.ts";

/** Numbers stay below this on either side of zero, so that differences and their codes remain exact. */
export const INTEGER_LIMIT = 2 ** 49;

const middle = (a: number, b: number, c: number): number => Math.max(Math.min(a, b), Math.min(Math.max(a, b), c));

/** Close to the median, without sorting: the middle one of three middles of three. */
function typicalOf(column: Float64Array, count: number): number {
  const at = (ninth: number): number => column[Math.floor(((ninth + 0.5) * count) / 9)]!;
  return middle(middle(at(0), at(3), at(6)), middle(at(1), at(4), at(7)), middle(at(2), at(5), at(8)));
}

function commonFactor(a: number, b: number): number {
  while (b !== 0) {
    const rest = a - b * Math.floor(a / b);
    a = b;
    b = rest;
  }
  return a;
}

/** The order of `near` that writes numbers of these bit lengths in about the fewest bits: their median length. */
function orderFor(lengths: Uint32Array, total: number): number {
  let order = 0;
  for (let shorter = lengths[0]!; 2 * shorter < total;) shorter += lengths[++order]!;
  return Math.max(0, order - 1);
}

const isSparse = (changes: number, count: number): boolean => changes < 0.6 * count;
const runOrder = (changes: number, count: number): number => Math.max(0, bitLength(Math.floor(count / changes)) - 2);
const lengths = new Uint32Array(64);

/** Writes the first `count` numbers of `column`, and spoils them. */
export function writeIntegers(writer: BitWriter, column: Float64Array, count: number): void {
  const typical = typicalOf(column, count);
  writer.sized(zigzag(typical));
  let fromTypical = 0;
  let fromLast = 0;
  let factor = 0;
  for (let row = 0, last = typical; row < count; row++) {
    const value = column[row]!;
    if (value !== last) fromLast += 2 + bitLength(Math.abs(value - last));
    last = value;
    if (value === typical) continue;
    fromTypical += 2 + bitLength(Math.abs(value - typical));
    if (factor !== 1) factor = commonFactor(Math.abs(value - typical), factor);
  }
  writer.sized(factor);
  if (factor === 0) return;

  const followsLast = fromLast < fromTypical;
  let changes = 0;
  let falls = false;
  for (let row = 0, guess = typical; row < count; row++) {
    const value = column[row]!;
    column[row] = (value - guess) / factor;
    if (value !== guess) changes++;
    if (value < guess) falls = true;
    if (followsLast) guess = value;
  }
  // In a sparse column no written number is zero, so 1 is taken off each.
  const least = isSparse(changes, count) ? 1 : 0;
  lengths.fill(0);
  for (let row = 0; row < count; row++) {
    const code = (column[row] = (falls ? zigzag(column[row]!) : column[row]!) - least);
    if (code >= 0) lengths[bitLength(code)]!++;
  }
  const order = orderFor(lengths, least ? changes : count);
  writer.bits(Number(followsLast) + 2 * Number(falls), 2);
  writer.bits(changes, bitLength(count));
  writer.near(order, 2);

  const runs = runOrder(changes, count);
  for (let row = 0, next = 0; row < count; row++) {
    if (column[row]! < 0) continue;
    if (least) writer.near(row - next, runs);
    writer.near(column[row]!, order);
    next = row + 1;
  }
}

/** Fills `column`, and returns it. */
export function readIntegers(reader: BitReader, column: Float64Array): Float64Array {
  const count = column.length;
  const typical = unzigzag(reader.sized());
  const factor = reader.sized();
  if (factor === 0) return column.fill(typical);

  column.fill(0);
  const followsLast = reader.bits(1);
  const falls = reader.bits(1);
  const changes = reader.bits(bitLength(count));
  const order = reader.near(2);
  const least = isSparse(changes, count) ? 1 : 0;
  const runs = runOrder(changes, count);
  for (let left = least ? changes : count, row = 0; left > 0; left--, row++) {
    if (least) row += reader.near(runs);
    const code = reader.near(order) + least;
    column[row] = factor * (falls ? unzigzag(code) : code);
  }
  for (let row = 0, guess = typical; row < count; row++) {
    column[row]! += guess;
    if (followsLast) guess = column[row]!;
  }
  return column;
}
