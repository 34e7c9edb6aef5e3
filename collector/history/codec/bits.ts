import { unzigzag, zigzag } from "../../../shared/wire/bytes.ts";

const WORD = 2 ** 32;
/** The most bits that fit a 32-bit word beside a partial byte. */
export const STRIDE = 24;
/** More than the longest segment has, or the longest merge. */
const MOST_ROWS = 2 ** 21;

/** How many bits a whole number from 0 to 2^53 takes. */
export function bitLength(value: number): number {
  return value < WORD ? 32 - Math.clz32(value) : 64 - Math.clz32(value / WORD);
}

// A table, because `**` is a call into the maths library.
export const POWERS_OF_TWO = Float64Array.from({ length: 64 }, (_, exponent) => 2 ** exponent);

/** Packs whole numbers into bits, lowest bit first. */
export class BitWriter {
  /** What it writes is soon written again, so encoders spend no time on making it small. */
  readonly isHasty: boolean;
  /** Whether encoders may use adaptive codes, which are the shortest, and several times slower to write and read. */
  mayAdapt: boolean;
  #bytes: Uint8Array;
  #view: DataView;
  #length = 0;
  #itemStart = 0;
  #pending = 0;
  #pendingWidth = 0;

  constructor(isHasty = false, capacity = 0) {
    this.isHasty = isHasty;
    this.mayAdapt = !isHasty;
    this.#bytes = new Uint8Array(Math.max(1024, capacity));
    this.#view = new DataView(this.#bytes.buffer);
  }

  /** `value` must fit `width` bits. */
  bits(value: number, width: number): void {
    for (; width > STRIDE; width -= STRIDE) {
      this.few(value & 0xffffff, STRIDE);
      value = Math.floor(value / 0x1000000);
    }
    this.few(value, width);
  }

  /** As `bits`, for at most `STRIDE` of them. */
  few(value: number, width: number): void {
    if (this.#length + 4 > this.#bytes.length) this.#grow();
    const pending = this.#pending | (value << this.#pendingWidth);
    width += this.#pendingWidth;
    this.#view.setInt32(this.#length, pending, true);
    this.#length += width >> 3;
    this.#pending = pending >> (width & ~7);
    this.#pendingWidth = width & 7;
  }

  /** As `few` for the first `count` numbers, each less `least`. */
  many(numbers: Float64Array, count: number, width: number, least: number): void {
    while (this.#length + 4 * (count + 1) > this.#bytes.length) this.#grow();
    const view = this.#view;
    let [length, pending, pendingWidth] = [this.#length, this.#pending, this.#pendingWidth];
    for (let row = 0; row < count; row++) {
      pending |= (numbers[row]! - least) << pendingWidth;
      pendingWidth += width;
      view.setInt32(length, pending, true);
      length += pendingWidth >> 3;
      pending >>= pendingWidth & ~7;
      pendingWidth &= 7;
    }
    [this.#length, this.#pending, this.#pendingWidth] = [length, pending, pendingWidth];
  }

  /** A number of any size behind its length. Zero takes one bit. */
  sized(value: number): void {
    const width = bitLength(value);
    if (width === 0) return this.few(0, 1);
    if (width <= 4) this.few(1 | ((width - 1) << 2), 4);
    else this.few(3 | (width << 2), 8);
    this.bits(value - POWERS_OF_TWO[width - 1]!, width - 1);
  }

  signed(value: number): void {
    this.sized(zigzag(value));
  }

  /** How many bits have been written. */
  get at(): number {
    return 8 * this.#length + this.#pendingWidth;
  }

  /** Takes back what was written since it was at `at`. */
  rewind(at: number): void {
    this.#length = Math.floor(at / 8);
    this.#pendingWidth = at % 8;
    this.#pending = this.#bytes[this.#length]! & ((1 << this.#pendingWidth) - 1);
  }

  /** Fills up the last byte, and says how many were written since it was last called. */
  endItem(): number {
    this.few(0, -this.#pendingWidth & 7);
    return -this.#itemStart + (this.#itemStart = this.#length);
  }

  /** What has been written, valid until the next write, which starts afresh. */
  take(): Uint8Array {
    this.endItem();
    const bytes = this.#bytes.subarray(0, this.#length);
    this.#length = this.#itemStart = 0;
    return bytes;
  }

  #grow(): void {
    const larger = new Uint8Array(2 * this.#bytes.length);
    larger.set(this.#bytes);
    this.#bytes = larger;
    this.#view = new DataView(larger.buffer);
  }
}

/** Reads what `BitWriter` wrote. It loads whole words, so at least four more bytes must follow. */
export class BitReader {
  readonly view: DataView;
  /** In bits. */
  at = 0;

  constructor(bytes: Uint8Array) {
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  bits(width: number): number {
    if (width > STRIDE) return this.bits(STRIDE) + 0x1000000 * this.bits(width - STRIDE);
    const word = this.view.getInt32(this.at >> 3, true) >> (this.at & 7);
    this.at += width;
    return word & ((1 << width) - 1);
  }

  /** Eight bits that may lie past the end of what was written, where they are anything. */
  byteAhead(): number {
    if ((this.at >> 3) + 4 <= this.view.byteLength) return this.bits(8);
    this.at += 8;
    return 0;
  }

  sized(): number {
    const word = this.view.getInt32(this.at >> 3, true) >> (this.at & 7);
    if ((word & 1) === 0) {
      this.at++;
      return 0;
    }
    const lead = word & 2 ? 8 : 4;
    const width = word & 2 ? ((word >> 2) & 63) - 1 : (word >> 2) & 3;
    this.at += lead;
    if (width < 0 || lead + width > STRIDE) return POWERS_OF_TWO[width]! + this.bits(width);
    this.at += width;
    return (1 << width) | ((word >> lead) & ((1 << width) - 1));
  }

  /** How many of something follow. A few bits can claim any number, so it throws past `most`. */
  count(most = MOST_ROWS): number {
    const count = this.sized();
    if (count <= most) return count;
    throw new RangeError("it has too many numbers");
  }

  signed(): number {
    return unzigzag(this.sized());
  }
}
