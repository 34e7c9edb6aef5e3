// The tiers keep four significant digits of each number, and more where a series changes little for its size, so that
// there are three digits of its range too. A rounded number is a whole code that grows with it.
import { meanOf, type Summary } from "../summary.ts";

const DIGITS = 4;
const RANGE_DIGITS = 3;
const MOST_DIGITS = 14;
const WIDEST_EXPONENT = 305;
const POWERS_OF_TEN = Array.from({ length: 310 }, (_, exponent) => Number(`1e${exponent}`));

export interface Rounding {
  /** The smallest unit is 10 to the minus this. Codes below 10^digits count it, and each further decade one ten times as large. */
  decimals: number;
  digits: number;
}

/** For whole numbers up to 10^15. */
export const EXACT: Rounding = { decimals: 0, digits: 15 };

// Dividing by an exact power, unlike multiplying by 0.01, gives the double that the decimal stands for.
const shifted = (number: number, places: number): number =>
  places >= 0 ? number * POWERS_OF_TEN[places]! : number / POWERS_OF_TEN[-places]!;
const exponentOf = (size: number): number => Math.floor(Math.log10(size));

export function roundingFor(summary: Summary): Rounding {
  const { minima, maxima } = summary;
  let [lowest, highest, smallest] = [Infinity, -Infinity, Infinity];
  for (let at = 0; at < summary.length; at++) {
    const [min, max] = [minima[at]!, maxima[at]!];
    lowest = Math.min(lowest, min);
    highest = Math.max(highest, max);
    const mean = meanOf(summary, at);
    smallest = Math.min(smallest, Math.abs(min) || Infinity, Math.abs(max) || Infinity, Math.abs(mean) || Infinity);
  }
  const largest = Math.max(highest, -lowest);
  if (lowest === highest && Number.isInteger(lowest) && largest < 1e15) return EXACT;
  const forRange = RANGE_DIGITS + exponentOf(largest) - exponentOf(Math.min(highest - lowest, largest));
  const digits = Math.min(MOST_DIGITS, Math.max(DIGITS, forRange));
  const decimals = Math.min(
    digits - 1 - exponentOf(smallest),
    WIDEST_EXPONENT,
    WIDEST_EXPONENT - exponentOf(largest) - 1,
  );
  return { decimals: Math.max(-WIDEST_EXPONENT, decimals), digits };
}

/** Turns the first `count` numbers into their codes. */
export function round(numbers: Float64Array, count: number, { decimals, digits }: Rounding): void {
  const top = POWERS_OF_TEN[digits]!;
  const perDecade = top - top / 10;
  for (let at = 0; at < count; at++) {
    const units = shifted(Math.abs(numbers[at]!), decimals);
    let decades = 0;
    while (units >= top * POWERS_OF_TEN[decades]!) decades++;
    const code = decades * perDecade + Math.round(units / POWERS_OF_TEN[decades]!);
    numbers[at] = numbers[at]! < 0 ? 0 - code : code;
  }
}

export function unround(codes: Float64Array, count: number, { decimals, digits }: Rounding): void {
  const top = POWERS_OF_TEN[digits]!;
  const perDecade = top - top / 10;
  for (let at = 0; at < count; at++) {
    const code = Math.abs(codes[at]!);
    const decades = code < top ? 0 : Math.floor((code - top / 10) / perDecade);
    const size = shifted(code - decades * perDecade, decades - decimals);
    codes[at] = codes[at]! < 0 ? -size : size;
  }
}
