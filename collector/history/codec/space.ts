/** Hands out arrays from one buffer, because making each anew would cost more than filling it. */
export class Space {
  #buffer = new ArrayBuffer(0);
  #used = 0;

  /** It holds whatever was there before. */
  take(length: number): Float64Array {
    if (this.#used + 8 * length > this.#buffer.byteLength) {
      this.#buffer = new ArrayBuffer(Math.max(2 * this.#buffer.byteLength, 8 * length, 16_384));
      this.#used = 0;
    }
    const array = new Float64Array(this.#buffer, this.#used, length);
    this.#used += 8 * length;
    return array;
  }

  /** The arrays that were handed out may be overwritten from now on. */
  reset(): this {
    this.#used = 0;
    return this;
  }
}

export function areEqual(a: Float64Array, b: Float64Array, count = Math.max(a.length, b.length)): boolean {
  if (count > a.length || count > b.length) return false;
  let at = 0;
  while (at < count && a[at] === b[at]) at++;
  return at === count;
}

/** Gives one working array of at least a length, the same one as long as it is enough. */
export function scratchArray(): (length: number) => Float64Array {
  let array = new Float64Array(256);
  return (length) => (array.length < length ? (array = new Float64Array(2 * length)) : array);
}
