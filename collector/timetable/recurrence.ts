import { DAY, HOUR, midnightOf, weekdayOf, type WallTime } from "./zone.ts";

/**
 * RFC 5545's rule, with its defaults filled in. It is asked about days instead of stepped from its start, so a rule
 * that began long ago costs no more than a new one, and one that never matches cannot loop.
 */
export interface Recurrence {
  frequency: "HOURLY" | "DAILY" | "WEEKLY" | "MONTHLY" | "YEARLY";
  interval: number;
  /** Intervals count from here. */
  anchor: WallTime;
  /** The earliest and the latest start. Either may be infinite. */
  first: WallTime;
  last: WallTime;
  /** Ms after midnight, in order. */
  times: number[];
  /** Monday is 0, here and in `weekdays`. */
  weekStart: number;
  /** `nth` is 0 for every such day. It and the lists below count from the end where they are negative. */
  weekdays?: { weekday: number; nth: number }[] | undefined;
  months?: number[] | undefined;
  monthDays?: number[] | undefined;
  yearDays?: number[] | undefined;
  weeks?: number[] | undefined;
  positions?: number[] | undefined;
  /** Not from the RFC: only days in one of these spans, each without its end. */
  within?: Span[] | undefined;
}

export type Span = [from: WallTime, to: WallTime];

const weekOf = (day: WallTime, weekStart: number): WallTime => day - ((weekdayOf(day) - weekStart + 7) % 7) * DAY;

function monthsAround(day: WallTime, whole: "month" | "year"): Span {
  const date = new Date(day);
  const [year, month] = [date.getUTCFullYear(), whole === "month" ? date.getUTCMonth() : 0];
  return [Date.UTC(year, month), Date.UTC(year, month + (whole === "month" ? 1 : 12))];
}

/** Whether the day's place in the span, counted in steps from either end, is listed. */
function isPlaced(places: number[], day: WallTime, [from, to]: Span, step = DAY): boolean {
  return places.includes(Math.floor((day - from) / step) + 1) || places.includes(-Math.ceil((to - day) / step));
}

function isPicked(rule: Recurrence, day: WallTime): boolean {
  const { weekdays, months, monthDays, yearDays, weeks } = rule;
  const today = weekdayOf(day);
  const whole = rule.frequency === "MONTHLY" || months ? "month" : "year";
  const isToday = weekdays?.some(
    ({ weekday, nth }) => weekday === today && (nth === 0 || isPlaced([nth], day, monthsAround(day, whole), 7 * DAY)),
  );
  if (isToday === false) return false;
  if (rule.within && !rule.within.some(([from, to]) => from <= day && day < to)) return false;
  if (months && !months.includes(new Date(day).getUTCMonth() + 1)) return false;
  if (monthDays && !isPlaced(monthDays, day, monthsAround(day, "month"))) return false;
  if (yearDays && !isPlaced(yearDays, day, monthsAround(day, "year"))) return false;
  if (!weeks) return true;
  // A week belongs to the year of its fourth day.
  const fourth = weekOf(day, rule.weekStart) + 3 * DAY;
  return isPlaced(weeks, fourth, monthsAround(fourth, "year"), 7 * DAY);
}

/** The day, week, month or year that holds a day, and its number in an endless count of such. */
function periodOf({ frequency, weekStart }: Recurrence, day: WallTime): [...Span, number] {
  if (frequency === "HOURLY" || frequency === "DAILY") return [day, day + DAY, day / DAY];
  if (frequency === "WEEKLY") {
    const from = weekOf(day, weekStart);
    return [from, from + 7 * DAY, Math.floor(from / (7 * DAY))];
  }
  const date = new Date(day);
  return frequency === "YEARLY"
    ? [...monthsAround(day, "year"), date.getUTCFullYear()]
    : [...monthsAround(day, "month"), 12 * date.getUTCFullYear() + date.getUTCMonth()];
}

/** The starts from `from` to `to`, both included, in order, up to about `most` of them. */
export function startsOf(rule: Recurrence, from: WallTime, to: WallTime, most = Infinity): WallTime[] {
  const [first, last] = [Math.max(from, rule.first), Math.min(to, rule.last)];
  if (first > last) return [];
  const { interval, positions } = rule;
  const isHourly = rule.frequency === "HOURLY";
  const anchor = isHourly ? Math.floor(rule.anchor / HOUR) : periodOf(rule, midnightOf(rule.anchor))[2];
  const starts: WallTime[] = [];
  for (let next = midnightOf(first); next <= last && starts.length < most;) {
    const [opens, closes, number] = periodOf(rule, next);
    const [begin, end] = positions ? [opens, closes] : [next, Math.min(closes, last + 1)];
    next = closes;
    if (!isHourly && (number - anchor) % interval !== 0) continue;
    const set: WallTime[] = [];
    for (let day = begin; day < end; day += DAY) {
      if (isPicked(rule, day)) for (const time of rule.times) set.push(day + time);
    }
    for (const [index, start] of set.entries()) {
      if (positions && !positions.includes(index + 1) && !positions.includes(index - set.length)) continue;
      if (isHourly && (Math.floor(start / HOUR) - anchor) % interval !== 0) continue;
      if (start >= first && start <= last) starts.push(start);
    }
  }
  return starts;
}
