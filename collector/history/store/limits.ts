import type { HistoryConfig } from "../config.ts";

const DAY_MS = 86_400_000;
/** Below this, deleting history would free nothing worth having. */
const LEAST_LIMIT = 10_000_000;

export interface DiskUse {
  fileBytes: number;
  /** What the disk still has for an ordinary account. */
  freeBytes: number;
}

/** How many bytes the database may have in use. */
export function sizeLimit({ maxSize }: Pick<HistoryConfig, "maxSize">, { fileBytes, freeBytes }: DiskUse): number {
  const share = (maxSize === undefined ? 0.5 : 0.9) * (fileBytes + freeBytes);
  // When something else fills the disk, history stops growing and reuses its own pages. It does not give way for ever.
  return Math.min(maxSize ?? Infinity, Math.max(share, 0.9 * fileBytes, LEAST_LIMIT));
}

export interface TrustedClock {
  /** Unix ms. */
  time: number;
  /** Since when, by the steady clock, the wall clock has been far ahead of `time`. */
  doubtedSince?: number;
}

/** A clock that is set years ahead by mistake must not expire everything, so a leap counts once it has held for a day. */
export function trustClock(clock: TrustedClock, wall: number, steady: number): TrustedClock {
  const { time, doubtedSince = steady } = clock;
  return wall - time <= DAY_MS || steady - doubtedSince >= DAY_MS ? { time: wall } : { time, doubtedSince };
}
