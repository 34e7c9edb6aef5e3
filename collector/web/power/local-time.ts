// The collector gives dates and times by the pool's clock, so this page never uses the browser's time zone.
const DAY_MS = 86_400_000;

export const DAY_NAMES = { mon: "Mon", tue: "Tue", wed: "Wed", thu: "Thu", fri: "Fri", sat: "Sat", sun: "Sun" };
export type DayName = keyof typeof DAY_NAMES;

const format = (options: Intl.DateTimeFormatOptions): Intl.DateTimeFormat =>
  new Intl.DateTimeFormat("en-GB", { ...options, timeZone: "UTC" });
const short = format({ weekday: "short", day: "numeric", month: "short" });
const long = format({ day: "numeric", month: "short", year: "numeric" });

export const dateOf = (local: string): string => local.slice(0, 10);
export const clockOf = (local: string): string => local.slice(11, 16);
export const addDays = (date: string, days: number): string =>
  dateOf(new Date(Date.parse(date) + days * DAY_MS).toISOString());
/** Monday is 0. */
export const weekdayOf = (date: string): number => (new Date(date).getUTCDay() + 6) % 7;
export const mondayOf = (date: string): string => addDays(date, -weekdayOf(date));
export const minutesAfter = (date: string, local: string): number =>
  (Date.parse(`${local}Z`) - Date.parse(date)) / 60_000;
export const clockAt = (minutes: number): string => clockOf(new Date(minutes * 60_000).toISOString());

/** Such as `Mon 1 Mar`. */
export const formatDay = (local: string): string => short.format(Date.parse(dateOf(local))).replace(",", "");
export const formatWeek = (monday: string): string =>
  long.formatRange(Date.parse(monday), Date.parse(addDays(monday, 6)));

export function formatSpan(start: string, end: string): string {
  return `${formatDay(start)}, ${clockOf(start)} to ${dateOf(end) === dateOf(start) ? "" : `${formatDay(end)}, `}${clockOf(end)}`;
}
