// Many series move with a neighbour, or against it: free and available space, bytes sent and received on loopback, busy
// and idle ticks. Such a one is stored as what is left when the neighbour is taken off.
import { costOf } from "./integers.ts";
import { scratchArray } from "./space.ts";

const LOOK_BACK = 8;
const SAMPLED = 64;

export interface Partner {
  /** How many columns before it stands. */
  distance: number;
  sign: number;
}

const restFor = scratchArray();

/** How the changes of some rows differ from those before them. `undefined` if all are 0, or there are fractions. */
export function bendsOf(values: Float64Array): number[] | undefined {
  if (values.length < SAMPLED + 2) return undefined;
  const bends: number[] = [];
  let isFlat = true;
  for (let at = 0; at < SAMPLED; at++) {
    const row = 2 + Math.floor((at * (values.length - 2)) / SAMPLED);
    const bend = values[row]! - 2 * values[row - 1]! + values[row - 2]! || 0;
    if (!Number.isSafeInteger(bend)) return undefined;
    if (bend !== 0) isFlat = false;
    bends.push(bend);
  }
  return isFlat ? undefined : bends;
}

/** The best of the columns before, of which those that may not be partners are `undefined`. */
export function choosePartner(own: readonly number[], before: readonly (number[] | undefined)[]): Partner | undefined {
  let best: Partner | undefined;
  let leastCost = 0.95 * own.reduce((cost, bend) => cost + costOf(bend), 0);
  for (let distance = 1; distance <= Math.min(LOOK_BACK, before.length); distance++) {
    const other = before.at(-distance);
    if (!other) continue;
    let [together, opposed] = [0, 0];
    for (let at = 0; at < SAMPLED; at++) {
      together += costOf(own[at]! - other[at]!);
      opposed += costOf(own[at]! + other[at]!);
    }
    if (Math.min(together, opposed) >= leastCost) continue;
    leastCost = Math.min(together, opposed);
    best = { distance, sign: together <= opposed ? 1 : -1 };
  }
  return best;
}

/** What is left of `values` without the partner's, valid until the next call. `undefined` if that would lose anything. */
export function without(values: Float64Array, partner: Float64Array, sign: number): Float64Array | undefined {
  const rest = restFor(values.length);
  for (let row = 0; row < values.length; row++) {
    const value = values[row]!;
    const taken = sign * partner[row]!;
    const restored = (rest[row] = value - taken) + taken;
    if (restored === value ? value === 0 && !Object.is(restored, value) : !Number.isNaN(value)) return undefined;
  }
  return rest;
}
