import type { Graph, Steps } from "./graph.ts";

/** Grows a set from one host, each time by the host that is nearest to all so far. It gives up on reaching `below`. */
export function grown({ size, latency }: Graph, count: number, seed: number, below: number): number[] | undefined {
  const members = [seed];
  const reach = new Float64Array(size);
  for (let last = seed; members.length < count; members.push(last)) {
    const row = last * size;
    reach[last] = Infinity;
    let nearest = below;
    for (let host = 0; host < size; host++) {
      const far = (reach[host] = Math.max(reach[host]!, latency[row + host]!));
      if (far >= nearest) continue;
      nearest = far;
      last = host;
    }
    if (nearest === below) return undefined;
  }
  return members;
}

/** Tabu search: swaps one host at a time until no pair of the set is above `most`. If there is no such set, it never ends. */
export function* swapped({ size, latency }: Graph, start: readonly number[], most: number): Steps<number[]> {
  const members = [...start];
  /** For each host, how many members are too far from it. */
  const clashes = new Int32Array(size);
  const isMember = new Uint8Array(size);
  const restsUntil = new Int32Array(size);
  let seed = 1;
  const random = (): number => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
  const move = (host: number, change: 1 | -1): void => {
    isMember[host]! += change;
    for (let other = 0; other < size; other++) if (latency[host * size + other]! > most) clashes[other]! += change;
  };
  const swap = (turn: number): void => {
    let [leaving, coming, highest, lowest] = [members[0]!, -1, -Infinity, Infinity];
    for (const host of members) {
      const score = clashes[host]! + random() - (restsUntil[host]! > turn ? size : 0);
      if (score > highest) [leaving, highest] = [host, score];
    }
    move(leaving, -1);
    restsUntil[leaving] = turn + 7 + 7 * random();
    for (let host = 0; host < size; host++) {
      if (isMember[host] || clashes[host]! > lowest) continue;
      const score = clashes[host]! + random() + (restsUntil[host]! > turn ? size : 0);
      if (score < lowest) [coming, lowest] = [host, score];
    }
    move(coming, 1);
    restsUntil[coming] = turn + 2 + 4 * random();
    members[members.indexOf(leaving)] = coming;
  };
  for (const host of members) move(host, 1);
  for (let turn = 1; members.some((host) => clashes[host]! > 0); turn++) {
    swap(turn);
    if (turn % 16 === 0) yield;
  }
  return members;
}
