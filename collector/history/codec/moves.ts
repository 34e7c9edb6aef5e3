// In which rows a column changes by something else than its usual step, a bit for each.
import { typicalOf } from "./typical.ts";

export interface Moves {
  words: number[];
  /** How many bits are set. */
  count: number;
}

function bitsSetIn(word: number): number {
  word -= (word >>> 1) & 0x5555_5555;
  word = (word & 0x3333_3333) + ((word >>> 2) & 0x3333_3333);
  return Math.imul((word + (word >>> 4)) & 0x0f0f_0f0f, 0x0101_0101) >>> 24;
}

export function movesOf(values: Float64Array): Moves {
  const usual = typicalOf(values, 1, values.length, true);
  const moves: Moves = { words: [], count: 0 };
  for (let row = 1; row < values.length;) {
    let word = 0;
    for (const end = Math.min(values.length, row + 30); row < end; row++) {
      word = (word << 1) | Number(values[row]! - values[row - 1]! !== usual);
    }
    moves.words.push(word);
    moves.count += bitsSetIn(word);
  }
  return moves;
}

const weighted = (tally: number): number => (tally > 1 ? tally * Math.log2(tally) : 0);

/** How many bits one column's moves tell of another's: their mutual information over all rows. */
export function sharedBits(a: Moves, b: Moves, rows: number): number {
  let both = 0;
  for (let at = 0; at < a.words.length; at++) both += bitsSetIn(a.words[at]! & b.words[at]!);
  const neither = rows - a.count - b.count + both;
  const together = weighted(both) + weighted(a.count - both) + weighted(b.count - both) + weighted(neither);
  const apart = weighted(a.count) + weighted(rows - a.count) + weighted(b.count) + weighted(rows - b.count);
  return weighted(rows) + together - apart;
}
