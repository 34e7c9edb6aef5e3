import type { Scale } from "./config.ts";

/** One thing that a deployment scales by, over the time since the last decision. */
export interface Measure {
  /** Such as `CPU`. */
  name: string;
  /** The sum of the readings, or `undefined` if there is none. */
  total: number | undefined;
  /** How many replicas no reading speaks for: those that are not ready, not placed or not heard from. */
  unmeasured: number;
  /** One replica is good for `percent` of `request`. A fact has only a request. */
  request: number;
  percent?: number | undefined;
}

export interface Result {
  count: number;
  reason: string;
}

/** Whole millionths, because 0.12 ÷ 0.015 in floating point may lie just above 8. */
const exact = (value: number): bigint => BigInt(Math.round(value * 1e6));
const ceiling = (a: bigint, b: bigint): number => Number((a + b - 1n) / b);
const figure = (value: number): number => Number(value.toPrecision(4));

function resultOf(current: number, measure: Measure, tolerancePercent: number): Result {
  const { name, total, unmeasured, request, percent } = measure;
  if (total === undefined || !Number.isFinite(total * 1e6)) return { count: current, reason: `${name} has no reading` };
  const used = exact(Math.max(0, total)) * exact(100);
  const target = exact(request) * exact(percent ?? 100);
  const band = (sign: number): bigint => target * BigInt(current * (100 + sign * tolerancePercent));
  const share = Math.round((100 * total) / request / current);
  const requesters = current === 1 ? "1 replica requests" : `${current} replicas request`;
  const basis =
    (percent === undefined
      ? `${name} is ${figure(total)} in all, against ${request} a replica`
      : `${name} is at ${share}% of what ${requesters}, against a target of ${percent}%`) +
    (unmeasured > 0 ? `, with ${unmeasured} unready or without a reading` : "");
  // What is not measured counts against the move: as idle on the way up, and as fully used on the way down.
  const atWorst = used + target * BigInt(unmeasured);
  if (used * 100n > band(1)) return { count: ceiling(used, target), reason: basis };
  if (atWorst * 100n < band(-1)) return { count: ceiling(atWorst, target), reason: basis };
  return { count: current, reason: unmeasured > 0 ? basis : `${basis}, which is within ${tolerancePercent}%` };
}

/** The largest result of several measures, within the deployment's bounds. */
export function countFor(
  current: number,
  measures: readonly Measure[],
  { min, max, tolerancePercent }: Pick<Scale, "min" | "max" | "tolerancePercent">,
): Result {
  const { count, reason } = measures
    .map((measure) => resultOf(current, measure, tolerancePercent))
    .reduce((a, b) => (b.count > a.count ? b : a));
  if (count > max) return { count: max, reason: `${reason}; that takes ${count}, but the most is ${max}` };
  return count < min ? { count: min, reason: `${reason}; the least is ${min}` } : { count, reason };
}

/** The highest result of a recent time. A result stands until the next, however late that comes. */
export class Hold {
  /** Falling counts, oldest first. */
  #results: { count: number; until: number }[];

  /** What was wanted before is taken as the first result, so that nothing shrinks just after a start. */
  constructor(count: number) {
    this.#results = [{ count, until: Infinity }];
  }

  /** Gives the count to follow, and the time at which it lapses. */
  add(count: number, now: number, holdMs: number): { count: number; lapsesAt: number } {
    this.#results.at(-1)!.until = now;
    this.#results = this.#results.filter((each) => each.count > count && now < each.until + holdMs);
    this.#results.push({ count, until: Infinity });
    const [highest] = this.#results;
    return { count: highest!.count, lapsesAt: highest!.until + holdMs };
  }
}
