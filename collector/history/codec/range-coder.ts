// An arithmetic coder of yes-or-no answers, which learns each question's odds as it goes. The same calls write and read,
// so that a model is stated once: each takes what there is to write, and gives what was written or read.
import { POWERS_OF_TWO, type BitReader } from "./bits.ts";

const FULL = 1 << 24;
const LEAST_RANGE = 1 << 16;
/** A question's state is the chance of a yes in its upper 16 bits, and how many answers that rests on in the lowest 8. */
const EVEN_ODDS = 1 << 23;
/** Older answers fade, so that the odds follow a series that changes its habits. */
const MOST_REMEMBERED = 90;
const RATES = Int32Array.from({ length: MOST_REMEMBERED + 1 }, (_, answers) => 16_384 / (answers + 2.5));

export class RangeCoder {
  readonly #states: Int32Array;
  #reader: BitReader | undefined;
  #bytes: number[] = [];
  #range = FULL;
  /** In writing, where the range begins. In reading, how far the bytes lie beyond that. */
  #low = 0;

  constructor(questions: number) {
    this.#states = new Int32Array(questions);
  }

  /** Forgets all odds. Without a reader it writes. */
  start(reader?: BitReader): void {
    this.#states.fill(EVEN_ODDS);
    this.#reader = reader;
    this.#bytes = [];
    this.#range = FULL;
    this.#low = 0;
    if (reader) for (let byte = 0; byte < 3; byte++) this.#shift();
  }

  /** The answer is 1 or 0. */
  ask(question: number, answer: number): number {
    const state = this.#states[question]!;
    const bound = ((this.#range >> 8) * ((state >> 10) | 1)) >> 6;
    if (this.#reader) answer = Number(this.#low < bound);
    // All ones for a no. Branches would be mispredicted as often as the answer surprises.
    const isNo = answer - 1;
    this.#low += (this.#reader ? -bound : bound) & isNo;
    this.#range = bound + ((this.#range - 2 * bound) & isNo);
    const answers = state & 0xff;
    const change = (((0xffe0 & ~isNo) + (0x20 & isNo) - (state >> 8)) * RATES[answers]!) >> 14;
    this.#states[question] = state + (change << 8) + Number(answers < MOST_REMEMBERED);
    if (this.#range < LEAST_RANGE) this.#widen();
    return answer;
  }

  /** The lowest `width` bits of a number, of which nothing can be learned. */
  bits(value: number, width: number): number {
    let result = 0;
    while (width > 0) {
      const some = Math.min(width, 8);
      const range = (this.#range >>= some);
      width -= some;
      const digit = this.#reader ? (this.#low / range) | 0 : (value / POWERS_OF_TWO[width]!) & ((1 << some) - 1);
      this.#low += (this.#reader ? -digit : digit) * range;
      result = result * (1 << some) + digit;
      this.#widen();
    }
    return result;
  }

  /**
   * Gives the bytes that were written, or puts the reader just behind them. The last one or two keep within the range
   * whatever follows them.
   */
  finish(): number[] {
    const spare = this.#range >= 2 * LEAST_RANGE ? 2 : 1;
    if (this.#reader) this.#reader.at -= 8 * spare;
    else {
      this.#low += (1 << (8 * spare)) - 1;
      for (let byte = spare; byte < 3; byte++) this.#shift();
    }
    return this.#bytes;
  }

  #widen(): void {
    for (; this.#range < LEAST_RANGE; this.#range <<= 8) this.#shift();
  }

  #shift(): void {
    const [reader, bytes, low] = [this.#reader, this.#bytes, this.#low];
    if (reader) this.#low = (low << 8) | reader.byteAhead();
    else {
      if (low >= FULL) for (let at = bytes.length - 1; ++bytes[at]! > 0xff; at--) bytes[at] = 0;
      bytes.push((low >> 16) & 0xff);
      this.#low = (low & 0xffff) << 8;
    }
  }
}
