/** Hosts by index, with the latency of each pair. */
export interface Graph {
  size: number;
  /** Row by row, and symmetric. `Infinity` is no edge. */
  latency: Float64Array;
  loads: Float64Array;
}

/** A search that yields after about a tenth of a millisecond of work, so that it can be paused and given up. */
export type Steps<Result> = Generator<void, Result>;

/** `between` is asked once for each pair. */
export function graphOf(loads: ArrayLike<number>, between: (one: number, other: number) => number): Graph {
  const size = loads.length;
  const latency = new Float64Array(size * size);
  for (let one = 0; one < size; one++) {
    for (let other = one + 1; other < size; other++) {
      latency[one * size + other] = latency[other * size + one] = between(one, other);
    }
  }
  return { size, latency, loads: Float64Array.from(loads) };
}

export function worstOf({ size, latency }: Graph, members: readonly number[]): number {
  let worst = 0;
  for (const one of members) for (const other of members) worst = Math.max(worst, latency[one * size + other]!);
  return worst;
}
