// Reads what `writeCodes` wrote. Queries spend most of their time here, so a code becomes its number in the same pass,
// while the processor waits to learn where the next one begins.
import { unzigzag } from "../../../shared/wire/bytes.ts";
import { startOfRange, widthOfRange } from "./bins.ts";
import { STRIDE, type BitReader } from "./bits.ts";
import { readGolomb } from "./golomb.ts";
import { findCodes, LONGEST_CODE, MOST_SYMBOLS } from "./huffman.ts";

/** A number is `centre` plus `factor` times its code. */
export interface Scale {
  centre: number;
  factor: number;
  /** 1 if codes are zigzagged, or else 0. */
  signed: number;
  /** The numbers are changes, and are added up from the row before the first. */
  isSummed: boolean;
}

export const AS_WRITTEN: Scale = { centre: 0, factor: 1, signed: 0, isSummed: false };

const starts = new Float64Array(MOST_SYMBOLS);
const smallStarts = new Int32Array(MOST_SYMBOLS);
const widths = new Uint8Array(MOST_SYMBOLS);
const lengths = new Uint8Array(MOST_SYMBOLS);
const codes = new Int32Array(MOST_SYMBOLS);
/** By the bits that a word begins with: how many its number takes, how many of those are the symbol's, and the symbol. */
const entries = new Int32Array(1 << LONGEST_CODE);
/** The same for numbers that are short enough to be looked up whole. */
const wholes = new Float64Array(1 << LONGEST_CODE);

function readSymbols(reader: BitReader): number {
  const ranges = reader.count(MOST_SYMBOLS);
  const symbols = ranges + reader.count(MOST_SYMBOLS - ranges);
  for (let symbol = 0, range = -1, single = -1; symbol < symbols; symbol++) {
    if (symbol < ranges) range += 1 + reader.sized();
    else single += 1 + reader.sized();
    smallStarts[symbol] = starts[symbol] = symbol < ranges ? startOfRange(range) : single;
    widths[symbol] = symbol < ranges ? widthOfRange(range) : 0;
  }
  for (let symbol = 0; symbol < symbols; symbol++) lengths[symbol] = reader.bits(4);
  findCodes(lengths, symbols, codes);
  return symbols;
}

function fillEntries(symbols: number, bits: number): void {
  for (let symbol = 0; symbol < symbols; symbol++) {
    const length = lengths[symbol]!;
    const entry = (length + widths[symbol]!) | (length << 8) | (symbol << 16);
    for (let word = codes[symbol]!; word < 1 << bits; word += 1 << length) entries[word] = entry;
  }
}

const codeOf = (word: number, entry: number, firsts: Int32Array): number =>
  firsts[entry >> 16]! + ((word & ((1 << entry) - 1)) >> (entry >> 8));
const residualOf = (code: number, signed: number): number => (code >> signed) ^ -(code & signed);

function readPlain(reader: BitReader, numbers: Float64Array, row: number, end: number, scale: Scale, width: number) {
  const { view } = reader;
  const { centre, factor, signed, isSummed } = scale;
  let at = reader.at | 0;
  for (let total = isSummed ? numbers[row - 1]! : 0; row < end; row++, at = (at + width) | 0) {
    const code = (view.getInt32(at >> 3, true) >> (at & 7)) & ((1 << width) - 1);
    const number = centre + residualOf(code, signed) * factor;
    numbers[row] = isSummed ? (total += number) : number;
  }
  reader.at = at;
}

/** Several numbers fit in a word, which saves waiting for a load between one and the next. */
function readShort(reader: BitReader, numbers: Float64Array, row: number, end: number, scale: Scale, bits: number) {
  const [table, known, mask] = [entries, wholes, (1 << bits) - 1];
  for (let word = 0; word <= mask; word++) {
    known[word] = scale.centre + residualOf(codeOf(word, table[word]!, smallStarts), scale.signed) * scale.factor;
  }
  const { view } = reader;
  const { isSummed } = scale;
  const perWord = (STRIDE / Math.max(1, bits)) | 0;
  let at = reader.at | 0;
  for (let total = isSummed ? numbers[row - 1]! : 0; row < end;) {
    let word = view.getInt32(at >> 3, true) >> (at & 7);
    for (const stop = Math.min(end, row + perWord); row < stop; row++) {
      const entry = table[word & mask]!;
      const number = known[word & mask]!;
      numbers[row] = isSummed ? (total += number) : number;
      word >>= entry;
      at = (at + (entry & 0xff)) | 0;
    }
  }
  reader.at = at;
}

function readLong(reader: BitReader, numbers: Float64Array, row: number, end: number, scale: Scale, bits: number) {
  const [table, firsts, mask] = [entries, smallStarts, (1 << bits) - 1];
  const { view } = reader;
  const { centre, factor, signed, isSummed } = scale;
  let at = reader.at | 0;
  for (let total = isSummed ? numbers[row - 1]! : 0; row < end; row++) {
    const word = view.getInt32(at >> 3, true) >> (at & 7);
    const entry = table[word & mask]!;
    let residual;
    if ((entry & 0xff) <= STRIDE) residual = residualOf(codeOf(word, entry, firsts), signed);
    else residual = signed ? unzigzag(readWide(reader, at, entry)) : readWide(reader, at, entry);
    at = (at + (entry & 0xff)) | 0;
    const number = centre + residual * factor;
    numbers[row] = isSummed ? (total += number) : number;
  }
  reader.at = at;
}

/** For a code that may not fit a word. */
function readWide(reader: BitReader, at: number, entry: number): number {
  const length = (entry >> 8) & 0xff;
  reader.at = at + length;
  return starts[entry >> 16]! + reader.bits((entry & 0xff) - length);
}

/** For runs that are short or rare. */
function readAny(numbers: Float64Array, row: number, end: number, scale: Scale, nextCode: () => number): void {
  const { centre, factor, signed, isSummed } = scale;
  for (let total = isSummed ? numbers[row - 1]! : 0; row < end; row++) {
    const number = centre + (signed ? unzigzag(nextCode()) : nextCode()) * factor;
    numbers[row] = isSummed ? (total += number) : number;
  }
}

/** Fills `numbers` from `row` to before `end`. */
export function readCodes(reader: BitReader, numbers: Float64Array, row: number, end: number, scale: Scale): void {
  if (reader.bits(1) === 0) {
    const isGolomb = reader.bits(1) === 1;
    const width = reader.sized();
    if (!(width <= 54)) throw new RangeError("its numbers are too long");
    if (isGolomb) return readAny(numbers, row, end, scale, () => readGolomb(reader, width));
    if (width <= STRIDE) return readPlain(reader, numbers, row, end, scale, width);
    return readAny(numbers, row, end, scale, () => reader.bits(width));
  }
  const symbols = readSymbols(reader);
  let [longestCode, longest, greatest] = [0, 0, 0];
  for (let symbol = 0; symbol < symbols; symbol++) {
    longestCode = Math.max(longestCode, lengths[symbol]!);
    longest = Math.max(longest, lengths[symbol]! + widths[symbol]!);
    if (lengths[symbol]! + widths[symbol]! <= STRIDE) greatest = Math.max(greatest, starts[symbol]!);
  }
  const isShort = longest <= LONGEST_CODE && 4 << longest <= end - row;
  const bits = isShort ? longest : longestCode;
  fillEntries(symbols, bits);
  if (greatest >= 2 ** 30) {
    readAny(numbers, row, end, scale, () => readWide(reader, reader.at, entries[reader.bits(bits)]!));
  } else if (isShort) readShort(reader, numbers, row, end, scale, bits);
  else readLong(reader, numbers, row, end, scale, bits);
}
