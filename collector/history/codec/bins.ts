// Numbers are sorted into bins, two for each power of two. A number that keeps coming back, such as the size of a
// keep-alive packet, gets a bin of its own. A number is then its bin and its distance from the bin's start.
import { bitLength, POWERS_OF_TWO } from "./bits.ts";
import { MOST_SYMBOLS } from "./huffman.ts";

/** Enough for numbers below 2^53. The bins from here up hold one number each. */
export const RANGES = 106;
const SLOTS = 2048;
const MOST_DISTINCT = SLOTS / 2;

export const widthOfRange = (range: number): number => Math.max(0, (range >> 1) - 1);
export const startOfRange = (range: number): number =>
  range < 2 ? range : (2 + (range & 1)) * POWERS_OF_TWO[widthOfRange(range)]!;

function rangeOf(number: number): number {
  if (number < 2 ** 31) {
    const width = 30 - Math.clz32(number | 2);
    return 2 * width + (number >> width);
  }
  const width = bitLength(number) - 2;
  return 2 * width + (number >= 3 * POWERS_OF_TWO[width]! ? 3 : 2);
}

const slotNumbers = new Float64Array(SLOTS);
const slotTallies = new Int32Array(SLOTS);
const slotBins = new Uint8Array(SLOTS);

/** The bins of one run of numbers, valid until the next is sorted. */
export class Bins {
  /** Of each number. */
  of = new Uint8Array(256);
  readonly tallies = new Int32Array(MOST_SYMBOLS);
  /** The numbers that have a bin of their own, from the lowest. */
  singles: number[] = [];
  #slots = new Uint16Array(256);

  sort(numbers: Float64Array, count: number, withSingles: boolean): void {
    if (this.of.length < count) [this.of, this.#slots] = [new Uint8Array(2 * count), new Uint16Array(2 * count)];
    const { of, tallies } = this;
    tallies.fill(0);
    for (let row = 0; row < count; row++) tallies[(of[row] = rangeOf(numbers[row]!))]!++;
    this.singles = [];
    if (withSingles) this.#findSingles(numbers, count);
  }

  #findSingles(numbers: Float64Array, count: number): void {
    const { of, tallies } = this;
    const slots = this.#slots;
    const repeated: number[] = [];
    slotTallies.fill(0);
    let rows = 0;
    for (let distinct = 0; rows < count && distinct < MOST_DISTINCT; rows++) {
      // Noise shows early, and need not be searched to its end.
      if (rows === 128 && distinct > 120) return;
      const number = numbers[rows]!;
      let slot = Math.imul(number | 0, 0x9e3779b1) >>> 21;
      while (slotTallies[slot] !== 0 && slotNumbers[slot] !== number) slot = (slot + 1) % SLOTS;
      slotNumbers[slot] = number;
      slots[rows] = slot;
      const tally = ++slotTallies[slot]!;
      if (tally === 1) distinct++;
      else if (tally === 2) repeated.push(slot);
    }
    const chosen = repeated
      .filter((slot) => {
        const [number, tally] = [slotNumbers[slot]!, slotTallies[slot]!];
        const range = rangeOf(number);
        const expected = tallies[range]! / POWERS_OF_TWO[widthOfRange(range)]!;
        if (tally < 1.3 * expected) return false;
        const savedBits = tally * Math.log2(tally / expected) - Math.LOG2E * (tally - expected);
        return savedBits > 12 + bitLength(number);
      })
      .sort((a, b) => slotTallies[b]! - slotTallies[a]!)
      .slice(0, MOST_SYMBOLS - RANGES)
      .sort((a, b) => slotNumbers[a]! - slotNumbers[b]!);
    if (chosen.length === 0) return;
    slotBins.fill(0);
    for (const slot of chosen) slotBins[slot] = RANGES + this.singles.push(slotNumbers[slot]!) - 1;
    for (let row = 0; row < rows; row++) {
      const bin = slotBins[slots[row]!]!;
      if (bin === 0) continue;
      tallies[of[row]!]!--;
      tallies[(of[row] = bin)]!++;
    }
  }
}
