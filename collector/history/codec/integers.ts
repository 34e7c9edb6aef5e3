// A column of whole numbers. It is stored as it is, as its changes, or as the changes of those, whichever are smallest.
// They are counted from a centre and divided by their common factor (pages, sectors). Where most then are zero, only
// the others are written, with the lengths of the runs between them.
import { bitLength, type BitReader, type BitWriter } from "./bits.ts";
import { readCodes, writeCodes } from "./codes.ts";
import { scratchArray } from "./space.ts";

/** Numbers stay below this on either side of zero, so that differences and their codes remain exact. */
export const INTEGER_LIMIT = 2 ** 48;

const runsFor = scratchArray();
const othersFor = scratchArray();

const middle = (a: number, b: number, c: number): number => Math.max(Math.min(a, b), Math.min(Math.max(a, b), c));

/** Close to the median of the rows from `first`, or of their changes, without sorting: the middle of three middles. */
function typicalOf(column: Float64Array, first: number, count: number, ofChanges: boolean): number {
  const at = (ninth: number): number => {
    const row = first + Math.floor(((ninth + 0.5) * (count - first)) / 9);
    return ofChanges ? column[row]! - column[row - 1]! : column[row]!;
  };
  return middle(middle(at(0), at(3), at(6)), middle(at(1), at(4), at(7)), middle(at(2), at(5), at(8)));
}

const costOf = (residual: number): number => (residual === 0 ? 0 : 2 + bitLength(Math.abs(residual)));

/** How many times to take differences, judged by some of the rows. */
function orderFor(column: Float64Array, count: number): number {
  if (count < 3) return 1;
  const level = typicalOf(column, 0, count, false);
  const slope = typicalOf(column, 1, count, true);
  let [ofLevels, ofChanges, ofBends] = [0, 0, 0];
  // Seven shares no factor with the usual periods of what is measured.
  for (let row = 2, stride = count < 64 ? 1 : 7; row < count; row += stride) {
    const change = column[row]! - column[row - 1]!;
    ofLevels += costOf(column[row]! - level);
    ofChanges += costOf(change - slope);
    ofBends += costOf(change - (column[row - 1]! - column[row - 2]!));
  }
  return ofLevels < ofChanges && ofLevels < ofBends ? 0 : ofBends < ofChanges ? 2 : 1;
}

function commonFactor(a: number, b: number): number {
  while (b !== 0) {
    const rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

/** Writes the first `count` numbers of `column`, and spoils them. */
export function writeIntegers(writer: BitWriter, column: Float64Array, count: number): void {
  if (count === 1) return writer.signed(column[0]!);
  const order = orderFor(column, count);
  writer.few(order, 2);
  for (let first = 0; first < order; first++) {
    writer.signed(column[first]!);
    for (let row = count - 1; row > first; row--) column[row]! -= column[row - 1]!;
  }

  const typical = typicalOf(column, order, count, false);
  let [least, greatest, factor, others] = [typical, typical, 0, 0];
  for (let row = order; row < count; row++) {
    const number = column[row]!;
    if (number === typical) continue;
    others++;
    if (number < least) least = number;
    if (number > greatest) greatest = number;
    if (factor === 1) continue;
    const distance = Math.abs(number - typical);
    if (Math.round(distance / factor) * factor !== distance) factor = commonFactor(distance, factor);
  }
  const isSparse = others < 0.3 * (count - order);
  // Where numbers lie mostly above the typical one, codes for both sides of it would be half unused.
  const centre = others > 0.6 * (count - order) && 3 * (typical - least) < greatest - typical ? least : typical;
  writer.signed(centre);
  writer.sized(factor);
  if (factor === 0) return;

  const isSigned = least < centre;
  writer.few(Number(isSigned) + 2 * Number(isSparse), 2);
  const runs = runsFor(count);
  let written = 0;
  for (let row = order, next = order; row < count; row++) {
    const residual = (column[row]! - centre) / factor;
    // Zigzag without a branch, which noise would mispredict every other time.
    const code = isSigned ? Math.abs(2 * residual + 0.5) - 0.5 : residual;
    if (!isSparse) column[written++] = code;
    else if (code !== 0) {
      runs[written] = row - next;
      column[written++] = code - 1;
      next = row + 1;
    }
  }
  if (isSparse) {
    writer.sized(written);
    writeCodes(writer, runs, written);
  }
  writeCodes(writer, column, written);
}

/** Writes what `writeIntegers` would for numbers that are all the same. */
export function writeConstant(writer: BitWriter, number: number, count: number): void {
  if (count === 1) return writer.signed(number);
  writer.few(0, 2);
  writer.signed(number);
  writer.sized(0);
}

/** Fills the first `count` numbers of `column`. */
export function readIntegers(reader: BitReader, column: Float64Array, count: number): void {
  if (count === 1) return void (column[0] = reader.signed());
  const order = reader.bits(2);
  for (let first = 0; first < order; first++) column[first] = reader.signed();
  const centre = reader.signed();
  const factor = reader.sized();
  const form = factor === 0 ? 0 : reader.bits(2);
  const signed = form & 1;
  const unit = signed ? factor / 2 : factor;
  if (factor === 0 || form & 2) column.fill(centre, order, count);
  if (form & 2) {
    const written = reader.sized();
    const [runs, others] = [runsFor(written), othersFor(written)];
    readCodes(reader, runs, 0, written);
    readCodes(reader, others, 0, written);
    for (let at = 0, row = order - 1; at < written; at++) {
      const code = others[at]! + 1;
      const odd = code & signed;
      column[(row += 1 + (runs[at]! | 0))] = centre + (code + odd) * (1 - 2 * odd) * unit;
    }
  } else if (factor !== 0) {
    readCodes(reader, column, order, count);
    for (let row = order; row < count; row++) {
      const code = column[row]!;
      const odd = code & signed;
      column[row] = centre + (code + odd) * (1 - 2 * odd) * unit;
    }
  }
  for (let first = order - 1; first >= 0; first--) {
    for (let row = first + 1, total = column[first]!; row < count; row++) column[row] = total += column[row]!;
  }
}
