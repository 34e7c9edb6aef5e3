import { setImmediate } from "node:timers/promises";
import { lighterCliques } from "./cliques.ts";
import { graphOf, worstOf, type Graph, type Steps } from "./graph.ts";
import { grown, swapped } from "./guesses.ts";

/** Up to this many hosts, the search runs to its end whatever the time limit. */
const SMALL_FLEET = 32;
const LONGEST_STRETCH_MS = 5;
/** Where loads differ, this share of the time is kept for breaking ties. */
const TIES_SHARE = 0.3;

export interface Found {
  /** Empty if no set was found. */
  members: number[];
  /** Whether it is proven that no set is better, or that there is none. */
  exact: boolean;
}

/** Says whether the search ended by `deadline`. Other work gets a turn every few milliseconds. */
async function finish(steps: Steps<void>, deadline: () => number): Promise<boolean> {
  for (let pauseAt = performance.now() + LONGEST_STRETCH_MS; !steps.next().done;) {
    const now = performance.now();
    if (now > deadline()) return false;
    if (now < pauseAt) continue;
    await setImmediate();
    pauseAt = performance.now() + LONGEST_STRETCH_MS;
  }
  return true;
}

/** Tells `found` of ever closer sets. Guesses find them, and the full search, taking turns with them, proves the last. */
function* closerSets(graph: Graph, count: number, found: (members: number[]) => void): Steps<void> {
  let best = Array.from({ length: count }, (_, host) => host);
  let worst = Infinity;
  const take = (members: number[]): void => {
    worst = worstOf(graph, (best = members));
    found(members);
  };
  for (let seed = 0; seed < graph.size && worst > 0; seed++) {
    const members = grown(graph, count, seed, worst);
    if (members) take(members);
    yield;
  }
  const unloaded = { ...graph, loads: new Float64Array(graph.size) };
  while (worst > 0) {
    const before = worst;
    const mostLatency = Math.min(Number.MAX_VALUE, worst * (1 - Number.EPSILON));
    const proof = lighterCliques(unloaded, count, { mostLatency, load: Infinity }, take);
    const guess = swapped(graph, best, mostLatency);
    while (worst === before) {
      if (proof.next().done && worst === before) return;
      const { done, value } = guess.next();
      if (done && worst === before) take(value);
      yield;
    }
  }
}

/** The `count` hosts from `among` whose worst pair has the least latency and, of those, that have the least load. */
export async function bestSet(whole: Graph, count: number, among: readonly number[], limitMs: number): Promise<Found> {
  if (among.length < count) return { members: [], exact: true };
  const began = performance.now();
  const order = among.toSorted((a, b) => whole.loads[a]! - whole.loads[b]!);
  const graph = graphOf(
    order.map((host) => whole.loads[host]!),
    (one, other) => whole.latency[order[one]! * whole.size + order[other]!]!,
  );
  const after = (share: number): number => (graph.size <= SMALL_FLEET ? Infinity : began + share * limitMs);
  const hasTies = graph.loads[0] !== graph.loads.at(-1);
  let best: number[] = [];
  const take = (members: number[]): void => void (best = members);

  let exact = await finish(closerSets(graph, count, take), () => after(hasTies && best.length ? 1 - TIES_SHARE : 1));
  if (hasTies && best.length > 0) {
    const bounds = { mostLatency: worstOf(graph, best), load: best.reduce((sum, host) => sum + graph.loads[host]!, 0) };
    exact = (await finish(lighterCliques(graph, count, bounds, take), () => after(1))) && exact;
  }
  return { members: best.map((host) => order[host]!).sort((a, b) => a - b), exact };
}

/**
 * The best set, and up to `most` − 1 others to try. The next best sets would differ from it in one host and share all the
 * rest, so each of these is the best that leaves out a part of what all before it share. With enough hosts to spare, a
 * slow host is then missing from at least one.
 */
export async function candidateSets(
  graph: Graph,
  count: number,
  most: number,
  limitMs: number,
): Promise<{ sets: number[][]; exact: boolean }> {
  const all = Array.from({ length: graph.size }, (_, host) => host);
  const without = (hosts: readonly number[]): Promise<Found> => {
    const barred = new Set(hosts);
    const among = all.filter((host) => !barred.has(host));
    return bestSet(graph, count, among, limitMs);
  };
  const { members: best, exact } = await without([]);
  const sets = best.length > 0 ? [best] : [];
  let shared = best;
  let mostLeftOut = graph.size - count;
  for (let tries = 0; sets.length > 0 && sets.length < most && tries < 2 * most; tries++) {
    const size = Math.max(1, Math.min(mostLeftOut, Math.ceil(shared.length / (most - sets.length))));
    const part = shared.slice(0, size);
    const { members } = await without(part.length > 0 ? part : sets.flat());
    if (members.length > 0) {
      sets.push(members);
      shared = shared.filter((host) => members.includes(host));
    } else if (part.length > 1) mostLeftOut = part.length >> 1;
    else if (part.length === 1) shared = shared.slice(1);
    else break;
  }
  return { sets, exact };
}

/** Why there is no set, once there are hosts enough. */
export function noSetReason(count: number, size: number, exact: boolean): string {
  return exact
    ? `no ${count} of the ${size} hosts can all reach one another; ask for fewer, or check the network between them`
    : `no ${count} of the ${size} hosts that can all reach one another were found in time; raise --time-limit, or ask for fewer`;
}
