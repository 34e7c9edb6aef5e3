// A run of whole numbers from 0 to 2^53: each is its bin's Huffman code and its place in that bin. Where the list of
// bins would cost more than it saves, all are written in one width.
import { Bins, RANGES, startOfRange, widthOfRange } from "./bins.ts";
import { bitLength, STRIDE, type BitReader, type BitWriter } from "./bits.ts";
import { findCodes, findLengths, LONGEST_CODE, MOST_SYMBOLS } from "./huffman.ts";

/** Shorter runs are not searched for numbers that repeat. */
const LEAST_FOR_SINGLES = 100;

const bins = new Bins();
// A symbol is a bin that is in use.
const symbolOfBin = new Uint8Array(MOST_SYMBOLS);
const tallies = new Int32Array(MOST_SYMBOLS);
const starts = new Float64Array(MOST_SYMBOLS);
const widths = new Uint8Array(MOST_SYMBOLS);
const lengths = new Uint8Array(MOST_SYMBOLS);
const codes = new Int32Array(MOST_SYMBOLS);
const table = new Int32Array(1 << LONGEST_CODE);

/** Lists the bins in use, and gives how many there are. */
function listSymbols(): number {
  let symbols = 0;
  for (let bin = 0; bin < RANGES + bins.singles.length; bin++) {
    if (bins.tallies[bin] === 0) continue;
    starts[symbols] = bin < RANGES ? startOfRange(bin) : bins.singles[bin - RANGES]!;
    widths[symbols] = bin < RANGES ? widthOfRange(bin) : 0;
    tallies[symbols] = bins.tallies[bin]!;
    symbolOfBin[bin] = symbols++;
  }
  findLengths(tallies, symbols, lengths);
  return symbols;
}

function writeSymbols(writer: BitWriter, symbols: number): void {
  writer.sized(symbols - bins.singles.length);
  writer.sized(bins.singles.length);
  for (let range = 0, next = 0; range < RANGES; range++) {
    if (bins.tallies[range] === 0) continue;
    writer.sized(range - next);
    next = range + 1;
  }
  bins.singles.forEach((number, at) => writer.sized(at > 0 ? number - bins.singles[at - 1]! - 1 : number));
  for (let symbol = 0; symbol < symbols; symbol++) writer.few(lengths[symbol]!, 4);
}

/** Fills `table`, which gives the symbol that a word begins with, and returns the mask for looking it up and the most bits that a number takes. */
function readSymbols(reader: BitReader): { mask: number; longest: number } {
  const ranges = reader.sized();
  const symbols = ranges + reader.sized();
  for (let symbol = 0, range = -1, single = -1; symbol < symbols; symbol++) {
    if (symbol < ranges) range += 1 + reader.sized();
    else single += 1 + reader.sized();
    starts[symbol] = symbol < ranges ? startOfRange(range) : single;
    widths[symbol] = symbol < ranges ? widthOfRange(range) : 0;
  }
  let size = 1;
  for (let symbol = 0; symbol < symbols; symbol++) size = Math.max(size, 1 << (lengths[symbol] = reader.bits(4)));
  findCodes(lengths, symbols, codes);
  let longest = 1;
  for (let symbol = 0; symbol < symbols; symbol++) {
    const length = lengths[symbol]!;
    longest = Math.max(longest, length + widths[symbol]!);
    const entry = (length + widths[symbol]!) | (length << 8) | (symbol << 12);
    for (let word = codes[symbol]!; word < size; word += 1 << length) table[word] = entry;
  }
  return { mask: size - 1, longest };
}

/** Chooses the symbols, and gives how many there are, or 0 if one width for all is as short. */
function chooseSymbols(numbers: Float64Array, count: number, plainWidth: number): number {
  const plainBits = count * plainWidth;
  if (count < 8 || plainBits < 48) return 0;
  bins.sort(numbers, count, count >= LEAST_FOR_SINGLES && plainWidth > 4);
  const symbols = listSymbols();
  let bits = 6 * symbols + 10 * bins.singles.length + 16;
  for (let symbol = 0; symbol < symbols; symbol++) bits += tallies[symbol]! * (lengths[symbol]! + widths[symbol]!);
  return bits < plainBits ? symbols : 0;
}

export function writeCodes(writer: BitWriter, numbers: Float64Array, count: number): void {
  let greatest = 0;
  for (let row = 0; row < count; row++) if (numbers[row]! > greatest) greatest = numbers[row]!;
  const plainWidth = bitLength(greatest);
  const symbols = writer.isHasty ? 0 : chooseSymbols(numbers, count, plainWidth);
  writer.few(Number(symbols > 0), 1);
  if (symbols === 0) {
    writer.few(plainWidth, 6);
    if (plainWidth <= STRIDE) writer.many(numbers, count, plainWidth);
    else for (let row = 0; row < count; row++) writer.bits(numbers[row]!, plainWidth);
    return;
  }
  writeSymbols(writer, symbols);
  findCodes(lengths, symbols, codes);
  const { of } = bins;
  for (let row = 0; row < count; row++) {
    const symbol = symbolOfBin[of[row]!]!;
    const length = lengths[symbol]!;
    const width = widths[symbol]!;
    const place = numbers[row]! - starts[symbol]!;
    if (length + width <= STRIDE) writer.few(codes[symbol]! | (place << length), length + width);
    else {
      writer.few(codes[symbol]!, length);
      writer.bits(place, width);
    }
  }
}

function readPlain(reader: BitReader, numbers: Float64Array, row: number, end: number): void {
  const width = reader.bits(6);
  if (width > STRIDE) for (; row < end; row++) numbers[row] = reader.bits(width);
  const { view } = reader;
  let at = reader.at | 0;
  for (const mask = (1 << width) - 1; row < end; row++, at = (at + width) | 0) {
    numbers[row] = (view.getInt32(at >> 3, true) >> (at & 7)) & mask;
  }
  reader.at = at;
}

/** Several numbers fit in a word, which saves waiting for a load between one and the next. */
function readShort(
  reader: BitReader,
  numbers: Float64Array,
  row: number,
  end: number,
  mask: number,
  perWord: number,
): void {
  const { view } = reader;
  let at = reader.at | 0;
  while (row < end) {
    let word = view.getInt32(at >> 3, true) >> (at & 7);
    for (const stop = Math.min(end, row + perWord); row < stop; row++) {
      const entry = table[word & mask]!;
      const total = entry & 0xff;
      numbers[row] = starts[entry >> 12]! + ((word & ((1 << total) - 1)) >> ((entry >> 8) & 15));
      word >>= total;
      at = (at + total) | 0;
    }
  }
  reader.at = at;
}

function readLong(reader: BitReader, numbers: Float64Array, row: number, end: number, mask: number): void {
  const { view } = reader;
  let at = reader.at | 0;
  for (; row < end; row++) {
    const word = view.getInt32(at >> 3, true) >> (at & 7);
    const entry = table[word & mask]!;
    const total = entry & 0xff;
    const length = (entry >> 8) & 15;
    if (total <= STRIDE) numbers[row] = starts[entry >> 12]! + ((word & ((1 << total) - 1)) >> length);
    else {
      reader.at = at + length;
      numbers[row] = starts[entry >> 12]! + reader.bits(total - length);
    }
    at = (at + total) | 0;
  }
  reader.at = at;
}

/** Fills `numbers` from `row` to before `end`. */
export function readCodes(reader: BitReader, numbers: Float64Array, row: number, end: number): void {
  if (reader.bits(1) === 0) return readPlain(reader, numbers, row, end);
  const { mask, longest } = readSymbols(reader);
  if (2 * longest <= STRIDE) readShort(reader, numbers, row, end, mask, (STRIDE / longest) | 0);
  else readLong(reader, numbers, row, end, mask);
}
