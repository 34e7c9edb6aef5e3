import type { Graph, Steps } from "./graph.ts";

/** Sums of loads are not exact. */
const ROUNDING = 1e-9;
const WORK_PER_STEP = 20_000;

const lowestBit = (word: number): number => 31 - Math.clz32(word & -word);

function* neighboursIn({ size, latency }: Graph, words: number, most: number): Steps<Int32Array> {
  const neighbours = new Int32Array(size * words);
  const fill = (one: number): void => {
    for (let other = 0; other < size; other++) {
      if (latency[one * size + other]! <= most && other !== one) neighbours[one * words + (other >> 5)]! |= 1 << other;
    }
  };
  for (let one = 0; one < size; one++) {
    fill(one);
    if (one % 16 === 15) yield;
  }
  return neighbours;
}

/**
 * Branch and bound over all sets of `count` hosts whose pairs are within `mostLatency`. It tells `found` of each that has
 * less load than `load` and than those before it, so the last is the best. The graph's loads must be in rising order.
 */
export function* lighterCliques(
  graph: Graph,
  count: number,
  { mostLatency, load: bound }: { mostLatency: number; load: number },
  found: (members: number[]) => void,
): Steps<void> {
  const { size, loads } = graph;
  const words = (size + 31) >> 5;
  const neighbours = yield* neighboursIn(graph, words, mostLatency);
  const members: number[] = [];
  const open = new Int32Array(words);
  let work = 0;

  /**
   * Takes groups of mutual strangers out of `left`. A clique has at most one host from each group, so the sum of the
   * groups' least loads, which this gives, is a bound.
   */
  function takeGroups(left: Int32Array, groups: number): number {
    let least = 0;
    for (let group = 0; group < groups; group++) {
      open.set(left);
      let first = -1;
      for (let word = 0; word < words; word++) {
        while (open[word] !== 0) {
          const host = 32 * word + lowestBit(open[word]!);
          if (first < 0) first = host;
          left[word]! &= ~(1 << host);
          open[word]! &= ~(1 << host);
          for (let each = word; each < words; each++) open[each]! &= ~neighbours[host * words + each]!;
          work += words + 4;
        }
      }
      if (first < 0) return Infinity;
      least += loads[first]!;
    }
    return least;
  }

  function* extend(among: Int32Array, load: number): Steps<void> {
    if (members.length === count) {
      bound = load;
      return found([...members]);
    }
    if ((work += 100) > WORK_PER_STEP) {
      work = 0;
      yield;
    }
    // With one group fewer than hosts are needed, some host must come from what is left.
    const left = among.slice();
    const least = load + takeGroups(left, count - members.length - 1);
    for (let word = 0; word < words; word++) {
      while (left[word] !== 0) {
        const host = 32 * word + lowestBit(left[word]!);
        if (least + loads[host]! >= bound - ROUNDING) return;
        const next = among.map((bits, each) => bits & ~left[each]! & neighbours[host * words + each]!);
        members.push(host);
        yield* extend(next, load + loads[host]!);
        members.pop();
        left[word]! &= ~(1 << host);
      }
    }
  }

  const all = new Int32Array(words);
  for (let host = 0; host < size; host++) all[host >> 5]! |= 1 << host;
  yield* extend(all, 0);
}
