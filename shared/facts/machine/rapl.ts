/** More than any zone draws. */
const MOST_WATTS = 3000;

/**
 * In microjoules. The counter wraps within minutes, at a known value, but it can also be reset. Taken for a wrap, that
 * would add up to the counter's whole range at once.
 */
export function raplGrowth(delta: number, wrapsAt: number, elapsedMs: number): number {
  if (delta >= 0) return delta;
  return delta + wrapsAt <= MOST_WATTS * 1000 * Math.max(1000, elapsedMs) ? delta + wrapsAt : NaN;
}
