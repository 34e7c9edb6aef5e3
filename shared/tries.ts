export interface TryLimits {
  /** The wait after the first try. It doubles with each further one. */
  backoffMs: number;
  perHour: number;
}

export const DEFAULT_TRY_LIMITS: TryLimits = { backoffMs: 10_000, perHour: 5 };

const HOUR_MS = 3_600_000;
/** A longer wait would let tries leave the hour faster than they come, so that the limit was never reached. */
const LONGEST_BACKOFF_MS = HOUR_MS / 4;

/** The tries (Unix ms) that still count, oldest first. One that a clock step has put in the future counts as now. */
export function recentTries(tries: readonly number[], now: number): number[] {
  return tries
    .filter((time) => time > now - HOUR_MS)
    .map((time) => Math.min(time, now))
    .sort((a, b) => a - b);
}

/** How many ms the next try on a target must wait: 0 if it may go now, or `used-up` if the hour's tries are. */
export function waitBeforeTry(tries: readonly number[], now: number, limits: TryLimits): number | "used-up" {
  const recent = recentTries(tries, now);
  if (recent.length >= limits.perHour) return "used-up";
  if (recent.length === 0) return 0;
  const backoff = Math.min(limits.backoffMs * 2 ** (recent.length - 1), Math.max(limits.backoffMs, LONGEST_BACKOFF_MS));
  return Math.max(0, recent.at(-1)! + backoff - now);
}
