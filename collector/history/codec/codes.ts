// A run of whole numbers from 0 to 2^53: each is its bin's Huffman code and its place in that bin. Where the list of
// bins would cost more than it saves, all are written in one width, or in Golomb's codes.
import { Bins, RANGES, startOfRange, widthOfRange } from "./bins.ts";
import { bitLength, STRIDE, type BitWriter } from "./bits.ts";
import { bestGolomb, writeGolomb } from "./golomb.ts";
import { findCodes, findLengths, MOST_SYMBOLS } from "./huffman.ts";

/** Shorter runs are not searched for numbers that repeat. */
const LEAST_FOR_SINGLES = 100;

/** Shorter runs never make up for a list of bins. */
const LEAST_FOR_BINS = 16;
/** Longer runs do, and are read far more quickly with one. */
const MOST_FOR_GOLOMB = 256;

const bins = new Bins();
// A symbol is a bin that is in use.
const symbolOfBin = new Uint8Array(MOST_SYMBOLS);
const tallies = new Int32Array(MOST_SYMBOLS);
const starts = new Float64Array(MOST_SYMBOLS);
const widths = new Uint8Array(MOST_SYMBOLS);
const lengths = new Uint8Array(MOST_SYMBOLS);
const codes = new Int32Array(MOST_SYMBOLS);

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

/** Chooses the symbols, and gives how many there are, or 0 if they would take `otherBits` or more. */
function chooseSymbols(numbers: Float64Array, count: number, plainWidth: number, otherBits: number): number {
  if (count < LEAST_FOR_BINS || otherBits < 48) return 0;
  bins.sort(numbers, count, count >= LEAST_FOR_SINGLES && plainWidth > 4);
  const symbols = listSymbols();
  let bits = 6 * symbols + 10 * bins.singles.length + 16;
  for (let symbol = 0; symbol < symbols; symbol++) bits += tallies[symbol]! * (lengths[symbol]! + widths[symbol]!);
  return bits < otherBits ? symbols : 0;
}

/** As `writeCodes` for numbers that are each less `least`, and then fit `width` bits. */
export function writePlain(
  writer: BitWriter,
  numbers: Float64Array,
  count: number,
  width: number,
  least: number,
): void {
  writer.few(0, 2);
  writer.sized(width);
  if (width <= STRIDE) writer.many(numbers, count, width, least);
  else for (let row = 0; row < count; row++) writer.bits(numbers[row]! - least, width);
}

export function writeCodes(writer: BitWriter, numbers: Float64Array, count: number): void {
  let greatest = 0;
  for (let row = 0; row < count; row++) if (numbers[row]! > greatest) greatest = numbers[row]!;
  const plainWidth = bitLength(greatest);
  const golomb = writer.isHasty || count > MOST_FOR_GOLOMB ? undefined : bestGolomb(numbers, count);
  const otherBits = Math.min(count * plainWidth, golomb?.bits ?? Infinity);
  const symbols = writer.isHasty ? 0 : chooseSymbols(numbers, count, plainWidth, otherBits);
  if (symbols === 0 && otherBits === count * plainWidth) return writePlain(writer, numbers, count, plainWidth, 0);
  writer.few(Number(symbols > 0), 1);
  if (symbols === 0) {
    writer.few(1, 1);
    return writeGolomb(writer, numbers, count, golomb!.width);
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
