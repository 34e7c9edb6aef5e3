// Many series move with a neighbour, or against it: free and available space, bytes sent and received on loopback, busy
// and idle ticks. Such a one is stored as what is left when the neighbour is taken off. Others only move at the same
// times, as a disk's writes and written sectors do, and the neighbour guides their codes.
import { costOf } from "./integers.ts";
import { movesOf, sharedBits, type Moves } from "./moves.ts";
import { scratchArray } from "./space.ts";

const LOOK_BACK = 8;
const SAMPLED = 64;
const LEAST_SHARED_BITS = 20;
/** A partner may have one itself, but a reader never needs more than this many other columns for one. */
export const MOST_DEPTH = 3;

export interface Partner {
  /** How many columns before it stands. */
  distance: number;
  /** How many times it is taken off: 1, -1, or 0 if it only guides. */
  sign: number;
}

export interface Candidate {
  values: Float64Array;
  /** How the changes of some rows differ from those before them. */
  bends: number[];
  /** How many other columns it takes to read it. */
  depth: number;
  moves: Moves | undefined;
}

type Others = [distance: number, column: Candidate][];

const restFor = scratchArray();

/** `undefined` for a column that can neither have nor be a partner: it is short, or steady, or has fractions. */
export function candidateOf(values: Float64Array): Candidate | undefined {
  if (values.length < SAMPLED + 2) return undefined;
  const bendAt = (row: number): number => values[row]! - 2 * values[row - 1]! + values[row - 2]! || 0;
  let bent = 2;
  while (bent < values.length && bendAt(bent) === 0) bent++;
  if (bent === values.length) return undefined;
  const bends: number[] = [];
  for (let at = 0; at < SAMPLED; at++) bends.push(bendAt(2 + Math.floor((at * (values.length - 2)) / SAMPLED)));
  return bends.every(Number.isSafeInteger) ? { values, bends, depth: 0, moves: undefined } : undefined;
}

function bestToTakeOff({ bends }: Candidate, others: Others): Partner | undefined {
  let best: Partner | undefined;
  let leastCost = 0.95 * bends.reduce((cost, bend) => cost + costOf(bend), 0);
  for (const [distance, other] of others) {
    let [together, opposed] = [0, 0];
    for (let at = 0; at < SAMPLED; at++) {
      together += costOf(bends[at]! - other.bends[at]!);
      opposed += costOf(bends[at]! + other.bends[at]!);
    }
    if (Math.min(together, opposed) >= leastCost) continue;
    leastCost = Math.min(together, opposed);
    best = { distance, sign: together <= opposed ? 1 : -1 };
  }
  return best;
}

function bestGuide(own: Candidate, others: Others): Partner | undefined {
  // Only adaptive codes are guided, and a column that never rests does not get those.
  if (own.bends.filter((bend) => bend === 0).length < 0.15 * SAMPLED) return undefined;
  let best: Partner | undefined;
  let mostBits = LEAST_SHARED_BITS;
  for (const [distance, other] of others) {
    const bits = sharedBits(
      (own.moves ??= movesOf(own.values)),
      (other.moves ??= movesOf(other.values)),
      own.values.length - 1,
    );
    if (bits > mostBits) [best, mostBits] = [{ distance, sign: 0 }, bits];
  }
  return best;
}

/** The best of the columns before. */
export function choosePartner(
  own: Candidate,
  before: readonly (Candidate | undefined)[],
  mayGuide: boolean,
): Partner | undefined {
  const others: Others = [];
  for (let distance = 1; distance <= LOOK_BACK; distance++) {
    const other = before.at(-distance);
    if (other && other.depth < MOST_DEPTH) others.push([distance, other]);
  }
  return bestToTakeOff(own, others) ?? (mayGuide ? bestGuide(own, others) : undefined);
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
