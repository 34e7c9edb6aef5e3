import { Temporal } from "temporal-polyfill";
import type { Recurrence } from "./recurrence.ts";

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** What a clock on the wall shows, as the Unix ms at which a clock in UTC shows the same. */
export type WallTime = number;

/** A VTIMEZONE's summer or winter time. */
export interface Observance {
  before: number;
  offset: number;
  start: WallTime;
  dates: WallTime[];
  rule: Recurrence | undefined;
}

/** How many ms a zone's clocks are ahead of UTC at a Unix time. */
export interface Zone {
  (instant: number): number;
  /** An IANA name, a fixed offset or a calendar's own rules, from which another thread can make the same zone. */
  readonly recipe: string | number | Observance[];
}

export const fixedZone = (offset: number): Zone => Object.assign(() => offset, { recipe: offset });

export const midnightOf = (time: WallTime): WallTime => Math.floor(time / DAY) * DAY;
/** Monday is 0. */
export const weekdayOf = (time: WallTime): number => (((Math.floor(time / DAY) + 3) % 7) + 7) % 7;

export function remembered<Key, Value>(find: (key: Key) => Value): (key: Key) => Value {
  const known = new Map<Key, Value>();
  return (key) => {
    if (!known.has(key)) known.set(key, find(key));
    return known.get(key)!;
  };
}

/** Throws a RangeError unless the name is IANA's. */
export function namedZone(name: string): Zone {
  const exact = (instant: number): number =>
    Temporal.Instant.fromEpochMilliseconds(instant).toZonedDateTimeISO(name).offsetNanoseconds / 1e6;
  exact(0);
  // Temporal is too slow to ask for every class, and on most days the answer is the same from end to end.
  const known = remembered(exact);
  const offsetAt = (instant: number): number => {
    const midnight = midnightOf(instant);
    const offset = known(midnight);
    return offset === known(midnight + DAY) ? offset : known(instant);
  };
  return Object.assign(offsetAt, { recipe: name });
}

/** As RFC 5545 has it: a time that comes twice is the first, and one that is skipped has the offset before the skip. */
export function instantOf(time: WallTime, zone: Zone): number {
  const [before, after] = [zone(time - DAY), zone(time + DAY)];
  if (before === after || zone(time - before) === before) return time - before;
  return time - (zone(time - after) === after ? after : before);
}

export const wallTimeOf = (instant: number, zone: Zone): WallTime => instant + zone(instant);
