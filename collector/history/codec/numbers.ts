// A column of any doubles, turned without loss into columns of whole numbers. Missing readings are taken out first.
import { endianness } from "node:os";
import type { BitReader, BitWriter } from "./bits.ts";
import { INTEGER_LIMIT, readIntegers, writeConstant, writeIntegers } from "./integers.ts";
import { denominatorsOf } from "./quotients.ts";
import { scratchArray } from "./space.ts";

const WHOLE = 0;
/**
 * Whole numbers over a power of ten or over denominators of their own, and how many doubles each lies beside that:
 * 0.1 + 0.2 is 3 tenths and one.
 */
const QUOTIENTS = 1;
/** Whole distances from the first number, for large counters. */
const SHIFTED = 2;
/** The upper and the lower halves of the doubles. */
const HALVES = 3;

/** Every one up to 10^22 is exact. */
const POWERS_OF_TEN = Array.from({ length: 23 }, (_, exponent) => Number(`1e${exponent}`));
const SAMPLED = 32;
/** Beyond this a decimal is no shorter than the single-precision number itself. */
const SINGLE_LIMIT = 2 ** 22;
const WORD = 2 ** 32;

const double = new Float64Array(2);
const words = new Uint32Array(double.buffer);
const [LOW, HIGH] = endianness() === "LE" ? [0, 1] : [1, 0];
const [presentFor, runsFor, wholeFor, restFor] = [scratchArray(), scratchArray(), scratchArray(), scratchArray()];
const divisorsFor = scratchArray();

function join(high: number, low: number): number {
  words[HIGH] = high;
  words[LOW] = low;
  return double[0]!;
}

/** The decimals that nine in ten of the numbers need, if any will do. `areSingle` if they were rounded to 32 bits since. */
function decimalsOf(numbers: Float64Array, count: number, areSingle: boolean): number | undefined {
  const needs = Array.from({ length: Math.min(count, SAMPLED) }, (_, at) => {
    const number = Math.abs(numbers[Math.floor((at * count) / Math.min(count, SAMPLED))]!);
    const decimals = POWERS_OF_TEN.findIndex((power) => {
      const scaled = number * power;
      if (areSingle) return scaled < SINGLE_LIMIT && Math.fround(Math.round(scaled) / power) === number;
      return scaled < INTEGER_LIMIT && Math.abs(scaled - Math.round(scaled)) <= Math.min(0.01, 1e-12 * scaled);
    });
    return decimals < 0 ? Infinity : decimals;
  }).sort((a, b) => a - b);
  const decimals = needs[Math.floor(0.9 * needs.length)]!;
  return decimals === Infinity ? undefined : decimals;
}

function splitQuotients(
  numbers: Float64Array,
  count: number,
  over: number | Float64Array,
  areSingle: boolean,
): boolean {
  const [whole, rest] = [wholeFor(count), restFor(count)];
  for (let row = 0; row < count; row++) {
    double[0] = numbers[row]!;
    const divisor = typeof over === "number" ? over : over[row]!;
    double[1] = (whole[row] = Math.round(double[0] * divisor) + 0) / divisor;
    if (areSingle) double[1] = Math.fround(double[1]);
    rest[row] = (words[HIGH]! - words[2 + HIGH]!) * WORD + (words[LOW]! - words[2 + LOW]!);
    if (!(Math.abs(whole[row]!) < INTEGER_LIMIT && Math.abs(rest[row]!) < INTEGER_LIMIT)) return false;
  }
  return true;
}

function splitWhole(numbers: Float64Array, count: number, origin: number): boolean {
  const whole = wholeFor(count);
  for (let row = 0; row < count; row++) {
    const number = numbers[row]!;
    const distance = (whole[row] = number - origin);
    if (!(Math.floor(distance) === distance && Math.abs(distance) < INTEGER_LIMIT)) return false;
    if (origin + distance !== number || (number === 0 && 1 / number < 0)) return false;
  }
  return true;
}

function writePresent(writer: BitWriter, numbers: Float64Array, count: number): void {
  const [whole, rest] = [wholeFor(count), restFor(count)];
  if (splitWhole(numbers, count, 0)) {
    writer.few(WHOLE, 2);
    return writeIntegers(writer, whole, count);
  }
  const mayBeSingle = !writer.isHasty && numbers.subarray(0, count).every((number) => Math.fround(number) === number);
  const ofSingles = mayBeSingle ? decimalsOf(numbers, count, true) : undefined;
  const [decimals, areSingle] = [ofSingles ?? decimalsOf(numbers, count, false), ofSingles !== undefined];
  let over: number | Float64Array | undefined = decimals === undefined ? undefined : POWERS_OF_TEN[decimals];
  if (!writer.isHasty) over ??= denominatorsOf(numbers, count);
  if (over !== undefined && splitQuotients(numbers, count, over, areSingle)) {
    writer.few(QUOTIENTS, 2);
    writer.few(Number(areSingle), 1);
    writer.sized(decimals === undefined ? 0 : 1 + decimals);
    if (typeof over !== "number") writeIntegers(writer, over, count);
  } else if (splitWhole(numbers, count, numbers[0]!)) {
    writer.few(SHIFTED, 2);
    double[0] = numbers[0]!;
    writer.bits(words[HIGH]!, 32);
    writer.bits(words[LOW]!, 32);
    return writeIntegers(writer, whole, count);
  } else {
    writer.few(HALVES, 2);
    for (let row = 0; row < count; row++) {
      double[0] = numbers[row]!;
      whole[row] = words[HIGH]!;
      rest[row] = words[LOW]!;
    }
  }
  writeIntegers(writer, whole, count);
  writeIntegers(writer, rest, count);
}

function readDivisors(reader: BitReader, count: number): Float64Array {
  const [divisors, decimals] = [divisorsFor(count), reader.sized() - 1];
  if (decimals < 0) readIntegers(reader, divisors, count);
  else divisors.fill(POWERS_OF_TEN[decimals]!, 0, count);
  return divisors;
}

function readPresent(reader: BitReader, numbers: Float64Array, count: number, guide?: Float64Array): void {
  const form = reader.bits(2);
  const areSingle = form === QUOTIENTS && reader.bits(1) === 1;
  const divisors = form === QUOTIENTS ? readDivisors(reader, count) : undefined;
  const origin = form === SHIFTED ? join(reader.bits(32), reader.bits(32)) : 0;
  readIntegers(reader, numbers, count, form === WHOLE ? guide : undefined);
  if (form === SHIFTED) for (let row = 0; row < count; row++) numbers[row]! += origin;
  if (form === WHOLE || form === SHIFTED) return;
  const rest = restFor(count);
  readIntegers(reader, rest, count);
  for (let row = 0; row < count; row++) {
    if (!divisors) {
      numbers[row] = join(numbers[row]!, rest[row]!);
      continue;
    }
    const quotient = numbers[row]! / divisors[row]!;
    double[0] = numbers[row] = areSingle ? Math.fround(quotient) : quotient;
    if (rest[row] === 0) continue;
    const low = words[LOW]! + rest[row]!;
    numbers[row] = join(words[HIGH]! + Math.floor(low / WORD), low);
  }
}

/** Writes the first `count` numbers, of which there is at least one. A `guide` may shorten whole numbers. */
export function writeNumbers(writer: BitWriter, numbers: Float64Array, count: number, guide?: Float64Array): void {
  const first = numbers[0]!;
  let row = 0;
  while (row < count && numbers[row] === first && (first !== 0 || 1 / numbers[row]! > 0)) row++;
  if (row === count && Number.isInteger(first) && Math.abs(first) < INTEGER_LIMIT) {
    writer.sized(0);
    writer.few(WHOLE, 2);
    return writeConstant(writer, first, count);
  }
  if (splitWhole(numbers, count, 0)) {
    writer.sized(0);
    writer.few(WHOLE, 2);
    return writeIntegers(writer, wholeFor(count), count, guide);
  }
  while (row < count && !Number.isNaN(numbers[row])) row++;
  if (row === count) {
    writer.sized(0);
    return writePresent(writer, numbers, count);
  }

  // The runs of present and of missing numbers, in turn.
  const [present, runs] = [presentFor(count), runsFor(count + 1)];
  let [kept, run] = [0, 0];
  runs[0] = 0;
  for (row = 0; row < count; row++) {
    const isMissing = Number.isNaN(numbers[row]);
    if (isMissing !== (run % 2 === 1)) runs[++run] = 0;
    runs[run]!++;
    if (!isMissing) present[kept++] = numbers[row]!;
  }
  writer.sized(run + 1);
  writeIntegers(writer, runs, run + 1);
  if (kept > 0) writePresent(writer, present, kept);
}

/** Fills the first `count` numbers. */
export function readNumbers(reader: BitReader, numbers: Float64Array, count: number, guide?: Float64Array): void {
  const runCount = reader.count(count + 1);
  if (runCount === 0) return readPresent(reader, numbers, count, guide);
  const [present, runs] = [presentFor(count), runsFor(runCount)];
  readIntegers(reader, runs, runCount);
  let [kept, all] = [0, 0];
  for (let run = 0; run < runCount; run++) {
    all += runs[run]! >= 0 ? runs[run]! : NaN;
    if (run % 2 === 0) kept += runs[run]!;
  }
  if (all !== count) throw new RangeError("its gaps do not fit its rows");
  if (kept > 0) readPresent(reader, present, kept);
  for (let run = 0, row = 0, next = 0; run < runCount; run++) {
    for (const end = row + runs[run]!; row < end; row++) numbers[row] = run % 2 === 1 ? NaN : present[next++]!;
  }
}
