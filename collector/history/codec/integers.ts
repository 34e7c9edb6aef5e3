// A column of whole numbers. It is stored as it is, as its changes, or as the changes of those, whichever are smallest.
// They are counted from a centre and divided by their common factor (pages, sectors). Where many then are zero, they get
// adaptive codes, or only the others are written, with the lengths of the runs between them.
import { unzigzag } from "../../../shared/wire/bytes.ts";
import { adaptiveBytes, readAdaptive } from "./adaptive.ts";
import { bitLength, type BitReader, type BitWriter } from "./bits.ts";
import { writeCodes, writePlain } from "./codes.ts";
import { AS_WRITTEN, readCodes } from "./read-codes.ts";
import { scratchArray } from "./space.ts";
import { typicalOf } from "./typical.ts";

/** Numbers stay below this on either side of zero, so that differences and their codes remain exact. */
export const INTEGER_LIMIT = 2 ** 48;

/** Fewer numbers that differ from the typical one are too few to learn from. */
const LEAST_TO_ADAPT = 8;
/** Adaptive codes are slower to read, so they must be this much shorter than the others. */
const WORTH_ADAPTING = 0.95;

const runsFor = scratchArray();
const othersFor = scratchArray();

/** About how many bits it takes. */
export const costOf = (residual: number): number => (residual === 0 ? 0 : 2 + bitLength(Math.abs(residual)));

/** How many times to take differences, judged by some of the rows. */
function orderFor(column: Float64Array, count: number): number {
  if (count < 3) return 1;
  const level = typicalOf(column, 0, count, false);
  const slope = typicalOf(column, 1, count, true);
  let [ofLevels, ofChanges, ofBends] = [0, 0, 0];
  // The strides share no factor with the usual periods of what is measured.
  for (let row = 2, stride = count < 512 ? 1 : count < 1000 ? 7 : 17; row < count; row += stride) {
    const change = column[row]! - column[row - 1]!;
    ofLevels += costOf(column[row]! - level);
    // Each difference adds up the noise of two rows, which so rough a cost would often miss.
    ofChanges += costOf(change - slope) + (change === slope ? 0 : 0.6);
    const bend = change - (column[row - 1]! - column[row - 2]!);
    ofBends += costOf(bend) + (bend === 0 ? 0 : 1.6);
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

/** Writes the changes in one width, unless they are all alike or mostly zero, and says whether it has. */
function writeHastily(writer: BitWriter, column: Float64Array, count: number): boolean {
  const changes = othersFor(count);
  let [least, greatest, zeros] = [Infinity, -Infinity, 0];
  for (let row = 1, last = column[0]!; row < count; row++) {
    const change = (changes[row - 1] = -last + (last = column[row]!));
    zeros += Number(change === 0);
    if (change < least) least = change;
    if (change > greatest) greatest = change;
  }
  if (least === greatest || zeros > 0.7 * count) return false;
  writer.few(1, 2);
  writer.signed(column[0]!);
  writeScale(writer, least, 1, false);
  writer.few(0, 2);
  writePlain(writer, changes, count - 1, bitLength(greatest - least), least);
  return true;
}

function writeScale(writer: BitWriter, centre: number, factor: number, isAdaptive: boolean): void {
  writer.signed(centre);
  writer.sized(factor);
  if (factor !== 0) writer.few(Number(isAdaptive), 1);
}

interface Spread {
  centre: number;
  factor: number;
  isSigned: boolean;
  isSparse: boolean;
}

/** Writes the rows from `first` on in fixed codes, and spoils the column. */
function writeResiduals(writer: BitWriter, column: Float64Array, first: number, count: number, spread: Spread): void {
  const { centre, factor, isSigned, isSparse } = spread;
  writer.few(Number(isSigned) + 2 * Number(isSparse), 2);
  const runs = runsFor(count);
  let written = 0;
  for (let row = first, next = first; row < count; row++) {
    const residual = factor === 1 ? column[row]! - centre : (column[row]! - centre) / factor;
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

/** Writes the first `count` numbers of `column`, and spoils them. The reader must have the same `guide`. */
export function writeIntegers(writer: BitWriter, column: Float64Array, count: number, guide?: Float64Array): void {
  if (count === 1) return writer.signed(column[0]!);
  if (writer.isHasty && writeHastily(writer, column, count)) return;
  const order = writer.isHasty ? 1 : orderFor(column, count);
  writer.few(order, 2);
  for (let first = 0; first < order; first++) {
    writer.signed(column[first]!);
    for (let row = count - 1; row > first; row--) column[row]! -= column[row - 1]!;
  }

  const typical = typicalOf(column, order, count, false);
  let least = typical;
  let greatest = typical;
  let others = 0;
  let distances = 0;
  for (let row = order; row < count; row++) {
    const number = column[row]!;
    others += Number(number !== typical);
    distances += Math.abs(number - typical);
    if (number < least) least = number;
    if (number > greatest) greatest = number;
  }
  let factor = 0;
  for (let row = order; row < count && factor !== 1 && others > 0; row++) {
    const distance = Math.abs(column[row]! - typical);
    if (Math.floor(distance / factor) * factor !== distance) factor = commonFactor(distance, factor);
  }
  const isSparse = others < 0.3 * (count - order);
  // Counting up from the least suits numbers that are spread evenly, or that lie mostly above the typical one.
  const isEven = 5 * distances > (greatest - least) * (count - order);
  const isSkewed = 3 * (typical - least) < greatest - typical;
  const centre = others > 0.6 * (count - order) && (isEven || isSkewed) ? least : typical;
  let adaptive: number[] | undefined;
  if (writer.mayAdapt && others >= LEAST_TO_ADAPT && others < 0.8 * (count - order)) {
    const residuals = othersFor(count);
    for (let row = order; row < count; row++) residuals[row] = (column[row]! - typical) / factor;
    adaptive = adaptiveBytes(residuals, order, count, guide);
  }
  const start = writer.at;
  writeScale(writer, centre, factor, false);
  if (factor === 0) return;
  const scaled = writer.at;
  writeResiduals(writer, column, order, count, { centre, factor, isSigned: least < centre, isSparse });
  if (!adaptive || 8 * adaptive.length > WORTH_ADAPTING * (writer.at - scaled)) return;
  writer.rewind(start);
  writeScale(writer, typical, factor, true);
  for (const byte of adaptive) writer.few(byte, 8);
}

/** Writes what `writeIntegers` would for numbers that are all the same. */
export function writeConstant(writer: BitWriter, number: number, count: number): void {
  if (count === 1) return writer.signed(number);
  writer.few(0, 2);
  writeScale(writer, number, 0, false);
}

/** Fills the first `count` numbers of `column`. */
export function readIntegers(reader: BitReader, column: Float64Array, count: number, guide?: Float64Array): void {
  if (count === 1) return void (column[0] = reader.signed());
  const order = reader.bits(2);
  if (order > count) throw new RangeError("it has too many numbers");
  for (let first = 0; first < order; first++) column[first] = reader.signed();
  const centre = reader.signed();
  const factor = reader.sized();
  const isAdaptive = factor !== 0 && reader.bits(1) === 1;
  const form = factor === 0 || isAdaptive ? 0 : reader.bits(2);
  const signed = form & 1;
  let sums = order;
  if (isAdaptive) {
    readAdaptive(reader, column, order, count, guide);
    for (let row = order; row < count; row++) column[row] = centre + column[row]! * factor;
  } else if (form & 2) {
    column.fill(centre, order, count);
    const written = reader.count(count);
    const [runs, others] = [runsFor(written), othersFor(written)];
    readCodes(reader, runs, 0, written, AS_WRITTEN);
    readCodes(reader, others, 0, written, AS_WRITTEN);
    for (let at = 0, row = order - 1; at < written; at++) {
      const code = others[at]! + 1;
      row += 1 + (runs[at]! | 0);
      if (row >= count) throw new RangeError("its gaps do not fit its rows");
      column[row] = centre + (signed ? unzigzag(code) : code) * factor;
    }
  } else if (factor !== 0) {
    readCodes(reader, column, order, count, { centre, factor, signed, isSummed: sums-- > 0 });
  } else if (sums-- > 0) {
    for (let row = order, base = column[order - 1]!; row < count; row++)
      column[row] = base + (row - order + 1) * centre;
  } else column.fill(centre, 0, count);
  for (let first = sums - 1; first >= 0; first--) {
    for (let row = first + 1, total = column[first]!; row < count; row++) column[row] = total += column[row]!;
  }
}
