// A ratio or a rate fills all 53 bits of a double, but is a quotient of two far shorter whole numbers. Continued
// fractions find those again.
import { bitLength } from "./bits.ts";
import { scratchArray } from "./space.ts";

const SAMPLED = 16;
/** A few roundings, as in `used / total * 100`. */
const TOLERANCE = 2 * Number.EPSILON;
const MOST_DENOMINATOR = 2 ** 32;
/** Any double is near some quotient whose two numbers take about 50 bits. */
const MOST_BITS = 42;

const denominatorsFor = scratchArray();

const fits = (size: number, denominator: number): boolean =>
  Math.abs(Math.round(size * denominator) / denominator - size) <= TOLERANCE * size;

/** The first that fits, or the last that is not too large. */
function denominatorOf(size: number): number {
  let [before, denominator, rest] = [0, 1, size];
  while (!fits(size, denominator)) {
    rest = 1 / (rest - Math.floor(rest));
    const next = Math.floor(rest) * denominator + before;
    if (!(next < MOST_DENOMINATOR)) break;
    before = denominator;
    denominator = next;
  }
  return denominator;
}

/** One for each number, valid until the next call. `undefined` if they do not look like quotients. */
export function denominatorsOf(numbers: Float64Array, count: number): Float64Array | undefined {
  if (count < SAMPLED) return undefined;
  const sizes = Array.from({ length: SAMPLED }, (_, at) => Math.abs(numbers[Math.floor((at * count) / SAMPLED)]!));
  const found = sizes.map(denominatorOf);
  const bitsOf = (size: number, at: number): number => bitLength(size * found[at]!) + bitLength(found[at]!);
  // Shares of one total have that as their denominator, though some can be reduced. A percentage of a large total
  // shows it only as a plain share.
  const common = [...found, ...sizes.map((size) => denominatorOf(size / 100))].find(
    (denominator) => sizes.filter((size) => fits(size, denominator)).length > 0.8 * SAMPLED,
  );
  if (!common && sizes.reduce((bits, size, at) => bits + bitsOf(size, at), 0) > MOST_BITS * SAMPLED) return undefined;
  const denominators = denominatorsFor(count);
  for (let row = 0; row < count; row++) {
    const size = Math.abs(numbers[row]!);
    denominators[row] = common && fits(size, common) ? common : denominatorOf(size);
  }
  return denominators;
}
