const MINUTE = 60_000;
const HOUR = 60 * MINUTE;

export interface Tier {
  /** Its key under `keep` in the config. */
  name: "raw" | "minutes" | "hours";
  /** Its number in the database. */
  shelf: number;
  stepMs: number;
  /** Its chunks are merged once in each of these times, one after the other, and are then final. */
  mergeEveryMs: readonly number[];
  /** Its part of the size limit. What one tier does not need, the others may use. */
  share: number;
}

/** Segments as they came. They are the only chunks whose readings are not in the minute and hour tiers yet. */
export const FRESH: Tier = { name: "raw", shelf: 0, stepMs: 1, mergeEveryMs: [30 * MINUTE], share: 0 };
export const RAW: Tier = { name: "raw", shelf: 1, stepMs: 1, mergeEveryMs: [], share: 0.5 };
export const MINUTES: Tier = { name: "minutes", shelf: 2, stepMs: MINUTE, mergeEveryMs: [8 * HOUR], share: 0.3 };
export const HOURS: Tier = { name: "hours", shelf: 3, stepMs: HOUR, mergeEveryMs: [8 * HOUR, 168 * HOUR], share: 0.2 };

/** From the finest. */
export const TIERS = [RAW, MINUTES, HOURS];
export const SHELVES = [FRESH, ...TIERS];
