// Whole numbers of which many are zero, as a quiet machine's changes are. Huffman's codes spend a bit on each at least,
// and cannot follow bursts. Here a number is a few questions: whether it is zero, its sign, its length beside the recent
// ones', and its bits. Their odds depend on the numbers before it, and on what a guiding column did in the same row.
import { bitLength, POWERS_OF_TWO, type BitReader } from "./bits.ts";
import { RangeCoder } from "./range-coder.ts";
import { typicalOf } from "./typical.ts";

const LONGEST = 53;
/** Numbers up to this length have odds for each of their bits, so one that keeps coming back becomes cheap. */
const LONGEST_LEARNED = 12;

// Where each kind of question begins.
const IS_NOT_ZERO = 0;
const IS_NEGATIVE = 32;
const IS_SHORTER = 64;
const IS_LONGER = 96;
const IS_SET = 128;

const coder = new RangeCoder(IS_SET + (1 << LONGEST_LEARNED));
let room = new Int8Array(0);

/** A mean of recent lengths is in 64ths. */
const meanFrom = (length: number): number => length << 6;
const nextMean = (mean: number, length: number): number => mean + ((meanFrom(length) - mean + 4) >> 3);
const lengthAt = (mean: number): number => (mean + 32) >> 6;

/**
 * A row's hint is 0 if the guide changed as usual. Otherwise it is the sign of the surprise, times 1, 2 or 3 for one that
 * is smaller than the recent ones, like them, or larger.
 */
function hintsFrom(guide: Float64Array | undefined, count: number): Int8Array {
  if (room.length < count) room = new Int8Array(2 * count);
  const hints = room.fill(0, 0, count);
  if (!guide) return hints;
  const usual = typicalOf(guide, 1, count, true);
  for (let row = 1, mean = 0; row < count; row++) {
    const surprise = guide[row]! - guide[row - 1]! - usual;
    if (surprise === 0 || Number.isNaN(surprise)) continue;
    const length = bitLength(Math.abs(surprise));
    mean ||= meanFrom(length);
    hints[row] = Math.sign(surprise) * (2 + Math.sign(length - lengthAt(mean)));
    mean = nextMean(mean, length);
  }
  return hints;
}

/** It steps away from the expected length, and only the first step depends on the context. */
function codeLength(length: number, expected: number, context: number): number {
  const first = 1 + 2 * context + Number(expected === 1);
  let found = expected;
  while (found > 1 && coder.ask(IS_SHORTER + (found === expected ? first : 0), Number(length < found))) found--;
  if (found < expected) return found;
  while (found < LONGEST && coder.ask(IS_LONGER + (found === expected ? first : 0), Number(length > found))) found++;
  return found;
}

function codeSize(size: number, length: number): number {
  if (length > LONGEST_LEARNED) return POWERS_OF_TWO[length - 1]! + coder.bits(size, length - 1);
  const first = IS_SET + (1 << (length - 1));
  let found = 1;
  for (let bit = length - 2; bit >= 0; bit--) found += found + coder.ask(first + found, (size >> bit) & 1);
  return found;
}

/** In reading, `numbers` must be zeros. */
function codeAll(numbers: Float64Array, row: number, end: number, hints: Int8Array, firstLength: number): void {
  let mean = meanFrom(coder.bits(firstLength, bitLength(LONGEST)));
  if (mean === 0 || lengthAt(mean) > LONGEST) throw new RangeError("its numbers are too long");
  // `density` is how many of 4096 recent rows were not zero. `last` is 0, or 1 after a rise and 2 after a fall.
  for (let density = 1024, last = 0, isNegative = 0; row < end; row++) {
    const number = numbers[row]!;
    const hint = hints[row]!;
    const way = Number(hint > 0) + 2 * Number(hint < 0);
    const pace = Number(density > 250) + Number(density > 2500);
    const isNotZero = coder.ask(IS_NOT_ZERO + 9 * pace + 3 * last + way, Number(number !== 0));
    density += ((isNotZero << 12) - density) >> 3;
    last = 0;
    if (isNotZero === 0) continue;
    isNegative = coder.ask(IS_NEGATIVE + 2 * way + isNegative, Number(number < 0));
    last = 1 + isNegative;
    const size = Math.abs(number);
    const length = codeLength(bitLength(size), lengthAt(mean), 2 * Math.abs(hint) + isNegative);
    mean = nextMean(mean, length);
    numbers[row] = (1 - 2 * isNegative) * codeSize(size, length);
  }
}

/** The bytes for the numbers from `row` to before `end`, of which some are not zero. */
export function adaptiveBytes(numbers: Float64Array, row: number, end: number, guide?: Float64Array): number[] {
  let first = row;
  while (numbers[first] === 0) first++;
  coder.start();
  codeAll(numbers, row, end, hintsFrom(guide, end), bitLength(Math.abs(numbers[first]!)));
  return coder.finish();
}

export function readAdaptive(
  reader: BitReader,
  numbers: Float64Array,
  row: number,
  end: number,
  guide?: Float64Array,
): void {
  coder.start(reader);
  codeAll(numbers.fill(0, row, end), row, end, hintsFrom(guide, end), 0);
  coder.finish();
}
