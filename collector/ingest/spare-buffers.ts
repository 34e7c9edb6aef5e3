/** Lengths are multiples of this, so that a buffer suits many nodes. */
const STEP_BYTES = 2048;
const MOST_SPARE_BYTES = 16 * 1024 * 1024;

/**
 * Buffers of stored segments, for the next ones. V8 forces a full garbage collection for every 64 MB of long-lived
 * buffers, which in a large fleet is a pause of up to half a second.
 */
export class SpareBuffers {
  readonly #byLength = new Map<number, Buffer[]>();
  readonly #lent = new WeakSet<ArrayBufferLike>();
  #bytes = 0;

  /** It holds whatever was there before. */
  take(leastBytes: number): Buffer {
    const length = STEP_BYTES * Math.ceil(leastBytes / STEP_BYTES);
    const spare = this.#byLength.get(length)?.pop();
    if (spare) this.#bytes -= length;
    return spare ?? Buffer.allocUnsafeSlow(length);
  }

  /** Somebody else may read these bytes at any later time, so their buffer is never used again. */
  lend({ buffer }: Uint8Array): void {
    this.#lent.add(buffer);
  }

  /** Takes back the whole buffer that these bytes are in. */
  giveBack({ buffer }: Uint8Array): void {
    const length = buffer.byteLength;
    if (length % STEP_BYTES !== 0 || this.#lent.has(buffer)) return;
    // Otherwise lengths that nobody asks for any more would fill it for good.
    if ((this.#bytes += length) > MOST_SPARE_BYTES) {
      this.#byLength.clear();
      this.#bytes = length;
    }
    const spares = this.#byLength.get(length) ?? [];
    spares.push(Buffer.from(buffer));
    this.#byLength.set(length, spares);
  }
}
