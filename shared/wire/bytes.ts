import type { Footprint } from "../footprint.ts";

/** Appends varints and doubles to a growing buffer. Unlike protobuf's, its varints are plain numbers up to 2^53. */
export class ByteWriter {
  length = 0;
  #buffer: Buffer;

  /** It writes over `buffer` until that is full. */
  constructor(buffer: Buffer = Buffer.allocUnsafeSlow(256)) {
    this.#buffer = buffer;
  }

  varint(value: number): void {
    const buffer = this.#room(8);
    let at = this.length;
    for (; value > 0x7f; value = Math.floor(value / 0x80)) buffer[at++] = (value & 0x7f) | 0x80;
    buffer[at++] = value;
    this.length = at;
  }

  double(value: number): void {
    this.length = this.#room(8).writeDoubleLE(value, this.length);
  }

  /** Bytes behind their length. */
  delimited(bytes: Uint8Array): void {
    this.varint(bytes.length);
    this.raw(bytes);
  }

  raw(bytes: Uint8Array): void {
    this.#room(bytes.length).set(bytes, this.length);
    this.length += bytes.length;
  }

  /** What has been written, without a copy. */
  view(): Buffer {
    return this.#buffer.subarray(0, this.length);
  }

  mark(footprint: Footprint): void {
    footprint.add(this, this.#buffer);
  }

  #room(more: number): Buffer {
    if (this.length + more > this.#buffer.length) {
      const larger = Buffer.allocUnsafeSlow(2 * (this.length + more));
      larger.set(this.view());
      this.#buffer = larger;
    }
    return this.#buffer;
  }
}

const scratch = new DataView(new ArrayBuffer(8));

/** Reads what `ByteWriter` wrote, and throws a `RangeError` at damage. */
export class ByteReader {
  readonly #bytes: Uint8Array;
  #at = 0;

  constructor(bytes: Uint8Array) {
    this.#bytes = bytes;
  }

  get done(): boolean {
    return this.#at >= this.#bytes.length;
  }

  varint(): number {
    // The first 28 bits, which are nearly always all, are gathered as integers.
    let value = 0;
    for (let shift = 0; shift < 28; shift += 7) {
      const byte = this.#byte();
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) return value;
    }
    for (let weight = 2 ** 28; weight < 2 ** 56; weight *= 0x80) {
      const byte = this.#byte();
      value += (byte & 0x7f) * weight;
      if (byte < 0x80) return value;
    }
    throw new RangeError("a number is longer than 8 bytes");
  }

  double(): number {
    for (let index = 0; index < 8; index++) scratch.setUint8(index, this.#byte());
    return scratch.getFloat64(0, true);
  }

  delimited(): Uint8Array {
    const length = this.varint();
    if (this.#at + length > this.#bytes.length) throw new RangeError("the data ends early");
    return this.#bytes.subarray(this.#at, (this.#at += length));
  }

  #byte(): number {
    if (this.#at >= this.#bytes.length) throw new RangeError("the data ends early");
    return this.#bytes[this.#at++]!;
  }
}

/** Maps 0, -1, 1, -2… to 0, 1, 2, 3…, so that small changes of either sign make short varints. */
export function zigzag(value: number): number {
  return value < 0 ? -2 * value - 1 : 2 * value;
}

export function unzigzag(code: number): number {
  // The sign of a change cannot be predicted, so small ones go without a branch on it.
  if (code < 2 ** 31) return (code >>> 1) ^ -(code & 1);
  return code & 1 ? -(code + 1) / 2 : code / 2;
}
