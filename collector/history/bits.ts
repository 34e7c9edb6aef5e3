const WORD = 2 ** 32;
/** The most bits that fit a 32-bit accumulator beside a partial byte. */
const STRIDE = 24;
const scratch = new DataView(new ArrayBuffer(8));

/** How many bits a whole number from 0 to 2^53 takes. */
export function bitLength(value: number): number {
  return value < WORD ? 32 - Math.clz32(value) : 64 - Math.clz32(value / WORD);
}

// A table, because `**` is a call into the maths library.
const powers = Float64Array.from({ length: 64 }, (_, exponent) => 2 ** exponent);

/** Packs whole numbers into bits, lowest bit first. */
export class BitWriter {
  #bytes = new Uint8Array(4096);
  #length = 0;
  #pending = 0;
  #pendingWidth = 0;

  /** `value` must fit `width` bits. */
  bits(value: number, width: number): void {
    for (; width > STRIDE; width -= STRIDE) {
      this.#put(value & 0xffffff, STRIDE);
      value = Math.floor(value / 0x1000000);
    }
    this.#put(value, width);
  }

  /** A number near 2^order, in a code that grows by two bits when the number doubles (exponential Golomb). */
  near(value: number, order: number): void {
    const shifted = value + powers[order]!;
    const width = bitLength(shifted) - 1;
    const zeros = width - order;
    const rest = shifted - powers[width]!;
    if (zeros + 1 + width <= STRIDE) return this.#put((2 * rest + 1) << zeros, zeros + 1 + width);
    this.bits(powers[zeros]!, zeros + 1);
    this.bits(rest, width);
  }

  /** A number of any size, behind its length. */
  sized(value: number): void {
    const width = bitLength(value);
    this.near(width, 1);
    if (width > 1) this.bits(value - powers[width - 1]!, width - 1);
  }

  double(value: number): void {
    scratch.setFloat64(0, value);
    this.bits(scratch.getUint32(0), 32);
    this.bits(scratch.getUint32(4), 32);
  }

  /** What has been written, valid until the next write, which starts afresh. */
  take(): Uint8Array {
    this.#put(0, -this.#pendingWidth & 7);
    const bytes = this.#bytes.subarray(0, this.#length);
    this.#length = 0;
    return bytes;
  }

  #put(value: number, width: number): void {
    if (this.#length + 4 > this.#bytes.length) {
      const larger = new Uint8Array(2 * this.#bytes.length);
      larger.set(this.#bytes);
      this.#bytes = larger;
    }
    let pending = this.#pending | (value << this.#pendingWidth);
    for (width += this.#pendingWidth; width >= 8; width -= 8, pending >>>= 8) this.#bytes[this.#length++] = pending;
    this.#pending = pending;
    this.#pendingWidth = width;
  }
}

/** Reads what `BitWriter` wrote. */
export class BitReader {
  readonly #bytes: Uint8Array;
  #at = 0;
  #pending = 0;
  #pendingWidth = 0;

  constructor(bytes: Uint8Array) {
    this.#bytes = bytes;
  }

  bits(width: number): number {
    if (width > STRIDE) return this.bits(STRIDE) + 0x1000000 * this.bits(width - STRIDE);
    while (this.#pendingWidth < width) this.#load();
    const value = this.#pending & ((1 << width) - 1);
    this.#pending >>= width;
    this.#pendingWidth -= width;
    return value;
  }

  near(order: number): number {
    let width = order;
    while (this.#pending === 0) {
      width += this.#pendingWidth;
      this.#pendingWidth = 0;
      this.#load();
    }
    const zeros = 31 - Math.clz32(this.#pending & -this.#pending);
    this.#pending >>= zeros + 1;
    this.#pendingWidth -= zeros + 1;
    width += zeros;
    return this.bits(width) + (powers[width]! - powers[order]!);
  }

  sized(): number {
    const width = this.near(1);
    return width > 1 ? powers[width - 1]! + this.bits(width - 1) : width;
  }

  double(): number {
    scratch.setUint32(0, this.bits(32));
    scratch.setUint32(4, this.bits(32));
    return scratch.getFloat64(0);
  }

  #load(): void {
    if (this.#at >= this.#bytes.length) throw new RangeError("the data ends early");
    this.#pending |= this.#bytes[this.#at++]! << this.#pendingWidth;
    this.#pendingWidth += 8;
  }
}
