// Numbers as JSON text, four digits at a go. Some bytes past a number's end may be overwritten.
const DOT = 46;
const MINUS = 45;
const ZERO = 48;
const POWERS_OF_TEN = Float64Array.from({ length: 19 }, (_, exponent) => Number(`1e${exponent}`));
/** The text of each number from 0000 to 9999, with its first digit in the lowest byte. */
const QUADS = Int32Array.from({ length: 10_000 }, (_, quad) =>
  [1, 10, 100, 1000].reduce((text, unit) => (text << 8) | (ZERO + (Math.floor(quad / unit) % 10)), 0),
);

/** Of a number below 2^31. 1233 / 4096 is about the logarithm of 2. */
function digitsIn(whole: number): number {
  const least = ((32 - Math.clz32(whole | 1)) * 1233) >> 12;
  return least + Number((whole | 1) >= POWERS_OF_TEN[least]!);
}

/** Writes a number as so many digits, from one to eight. */
function writeDigits(view: DataView, at: number, whole: number, digits: number): number {
  const high = (whole / 10_000) | 0;
  const low = QUADS[whole - 10_000 * high]!;
  if (digits > 4) {
    view.setInt32(at, QUADS[high]! >> (64 - 8 * digits), true);
    view.setInt32(at + digits - 4, low, true);
  } else view.setInt32(at, low >> (32 - 8 * digits), true);
  return at + digits;
}

function writeWhole(view: DataView, at: number, whole: number): number {
  if (whole < 1e8) return writeDigits(view, at, whole | 0, digitsIn(whole | 0));
  const high = (whole / 1e8) | 0;
  return writeDigits(view, writeDigits(view, at, high, digitsIn(high)), (whole - 1e8 * high) | 0, 8);
}

function writeSlowly(view: DataView, at: number, number: number): number {
  const text = JSON.stringify(number);
  for (let index = 0; index < text.length; index++) view.setUint8(at++, text.charCodeAt(index));
  return at;
}

/**
 * Unless `isExact`, a fraction is cut to nine significant digits, since those of a mean go on for ever. The number comes
 * in its array, because one that is passed alone is copied to the heap.
 */
export function writeNumber(
  view: DataView,
  at: number,
  numbers: Float64Array,
  index: number,
  isExact: boolean,
): number {
  const number = numbers[index]!;
  const size = Math.abs(number);
  const isWhole = Math.floor(size) === size;
  if (!(size < 1e15) || (!isWhole && (isExact || size < 1e-8))) return writeSlowly(view, at, number);
  if (number < 0) view.setUint8(at++, MINUS);
  if (isWhole || size >= 99_999_999.95) return writeWhole(view, at, Math.floor(size + 0.5));
  let decimals = 9 - digitsIn(size | 0);
  while (size * POWERS_OF_TEN[decimals]! < 1e8) decimals++;
  const unit = POWERS_OF_TEN[decimals]!;
  let whole = size | 0;
  let fraction = ((size - whole) * unit + 0.5) | 0;
  if (fraction === unit) [whole, fraction] = [whole + 1, 0];
  at = writeDigits(view, at, whole, digitsIn(whole));
  if (fraction === 0) return at;
  view.setUint8(at++, DOT);
  if (decimals > 8) at = writeDigits(view, at, (fraction / 1e8) | 0, decimals - 8);
  at = decimals > 8 ? writeDigits(view, at, fraction % 1e8, 8) : writeDigits(view, at, fraction, decimals);
  while (view.getUint8(at - 1) === ZERO) at--;
  return at;
}

const SLOTS = 4096;
const SLOT_BYTES = 20;
const known = new Float64Array(SLOTS).fill(NaN);
const knownLengths = new Uint8Array(SLOTS);
const knownTexts = new DataView(new ArrayBuffer(SLOTS * SLOT_BYTES));

/** Writes a whole number below 10^15 that is likely the one last written at this index, as the times of steps are. */
export function writeRecurring(view: DataView, at: number, numbers: Float64Array, index: number): number {
  const slot = index % SLOTS;
  const start = slot * SLOT_BYTES;
  if (known[slot] !== numbers[index]) {
    known[slot] = numbers[index]!;
    knownLengths[slot] = writeNumber(knownTexts, start, numbers, index, true) - start;
  }
  // No ASCII text is a NaN, so doubles carry it unchanged.
  view.setFloat64(at, knownTexts.getFloat64(start, true), true);
  view.setFloat64(at + 8, knownTexts.getFloat64(start + 8, true), true);
  return at + knownLengths[slot]!;
}
