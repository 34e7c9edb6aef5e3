const NUMBERS_PER_LINE = 8;
/** More would push each other out of the processor's nearest cache before they are used. */
const MOST_NUMBERS = 2048;
/** A result that nothing keeps would be optimised away, and the reads with it. */
const kept = new Int32Array(1);

/**
 * The memory that each frame of one node passes through. In a large fleet it has left the processor's cache by the next
 * frame, and code that follows references waits for each miss in turn, whereas the misses of `fetch` overlap.
 * It changes nothing but speed, so it may be incomplete or out of date.
 */
export class Footprint {
  readonly #objects: object[] = [];
  readonly #numbers: Float64Array[] = [];

  add(...objects: (object | undefined)[]): void {
    for (const object of objects) if (object) this.#objects.push(object);
  }

  /** The first `length` numbers of the memory that an array is a view of. */
  addNumbers({ buffer }: Float64Array, length = buffer.byteLength / 8): void {
    const numbers = new Float64Array(buffer, 0, Math.min(length, MOST_NUMBERS));
    this.#objects.push(numbers);
    this.#numbers.push(numbers);
  }

  fetch(): void {
    let count = 0;
    // `typeof` reads the start of an object, whatever its shape.
    for (const object of this.#objects) count += Number(typeof object === "function");
    for (const numbers of this.#numbers) {
      for (let at = 0; at < numbers.length; at += NUMBERS_PER_LINE) count += Number(numbers[at]! > 0);
    }
    kept[0] = count;
  }
}
