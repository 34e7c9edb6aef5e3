import { Refusal } from "../../shared/refusal.ts";
import { readTime, type DateOrder } from "../../shared/time-text.ts";
import { monthNamed, plain, weekdayReader } from "./words.ts";
import { DAY, HOUR, MINUTE, type WallTime } from "./zone.ts";

const CLOCK =
  /^(?:([ap])m ?)?(\d\d?)(?:(?:[:.,]| ?h ?|)(\d\d)(?::(\d\d)(?:\.0+)?)?)? ?(?:([ap])\.? ?(?:m\.?)?|h|hrs|uhr)?$/;
const DATE_AND_CLOCK =
  /^(.{6,}?)(?:t|,? (?:at )?)((?:오[전후] )?\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]\.?m\.?)?) ?(z|utc|[+-]\d\d:?\d\d)?$/;

export const quoted = (cell: string): string =>
  `"${cell.slice(0, 60)}"${cell.includes("\ufffd") ? " (save the file as UTF-8)" : ""}`;

/** The midnight of a date, which may have a weekday's name beside it and its month's name in any known language. */
export function readDate(cell: string, order: DateOrder): WallTime | undefined {
  if (cell.length > 60) return undefined;
  // A spreadsheet's count of days, from 1982 to 2064.
  if (/^[345]\d{4}$/.test(cell)) return Date.UTC(1899, 11, 30) + Number(cell) * DAY;
  const text = plain(cell)
    .replace(/ ?\(\D+\)$/, "")
    .replace(/^([\p{L}-]+)\.?,? (?=\d.*\D.*\d.*\d\d)/u, (all, name) =>
      // In "mar 1, 2027" the word is the month.
      /^\S+ \d\d?\p{L}*,? \d{4}$/u.test(plain(cell)) || !weekdayReader([])(name) ? all : "",
    )
    .replace(/^(20\d\d)(\d\d)(\d\d)$|^(\d{4}) ?[년年] ?(\d+) ?[월月] ?(\d+) ?[일日]$/, "$1$4-$2$5-$3$6");
  const [, day, name, year] = /^(\d\d?)(?:\.|er)?[ -](?:de )?(\p{L}{3,})\.?[ -](?:de )?(\d{4})$/u.exec(text) ?? [];
  const date = readTime(name ? `${year}-${(monthNamed(name) ?? NaN) + 1}-${day}` : text, order);
  return date !== undefined && date % DAY === 0 ? date : undefined;
}

/** Parts a cell such as "2027-03-01 09:00". `offset` is set if it names one. */
export function splitDateAndClock(cell: string): { date: string; clock: string; offset?: number } | undefined {
  const [, date, clock, zone] = (cell.length <= 80 && DATE_AND_CLOCK.exec(plain(cell))) || [];
  if (!date || !clock || (readDate(date, "day-first") ?? readDate(date, "month-first")) === undefined) return undefined;
  return { date, clock, ...(zone && { offset: 0 - (readTime(`1970-01-01 0:00${zone}`, "day-first") ?? 0) }) };
}

/** The two ends of "09:00-10:30", or the one time of a cell that has no more. */
export const splitClocks = (cell: string): string[] => plain(cell).split(/ ?[-–—−~] ?| (?:to|until|bis|a) /);

interface Clock {
  ms: number;
  half: string | undefined;
  /** Such as 09:00 or 14:00, which no 12-hour clock would show. */
  is24: boolean;
}

function readClock(cell: string): Clock {
  const text = plain(cell)
    .replace(/^(12 ?)?(noon|midday)$/, "12pm")
    .replace(/^(12 ?)?midnight$/, "12am")
    .replace(/^오([전후])/, (_, half) => (half === "전" ? "am" : "pm"))
    .replace(/시 ?(?:(\d\d)분)?$/, (_, minutes = "00") => `:${minutes}`);
  // A spreadsheet's fraction of a day.
  if (/^0[.,]\d{3,}$/.test(text)) {
    return { ms: Math.round(Number(text.replace(",", ".")) * 1440) * MINUTE, half: undefined, is24: true };
  }
  const [, before, hour = "", minute = "0", second = "0", half = before] = CLOCK.exec(text) ?? [];
  const hours = half ? (Number(hour) % 12) + (half === "p" ? 12 : 0) : Number(hour);
  const ms = hours * HOUR + Number(minute) * MINUTE + Number(second) * 1000;
  if (
    !hour ||
    ms > DAY ||
    Number(minute) > 59 ||
    Number(second) > 59 ||
    (half === "a" && Number(hour) > 12) ||
    Number(hour) > 24
  ) {
    throw new Refusal(`${quoted(cell)} is not a time of day; write it like 09:00, 14:30 or 2:30 pm`);
  }
  return { ms, half, is24: hour.startsWith("0") || Number(hour) > 12 };
}

/** Ms after midnight. */
export const readTimeOfDay = (cell: string): number => readClock(cell).ms;

/** Ms after the midnight before the start. An end before the start is on the next day, unless it looks like a slip. */
export function readHours(from: string, to: string): [start: number, end: number] {
  const [start, end] = [readClock(from), readClock(to)];
  // In "2-4 pm" and "11-1 pm" one end speaks for both.
  if (end.half === "p" && !start.half && !start.is24 && start.ms + 12 * HOUR < end.ms) start.ms += 12 * HOUR;
  if (start.half && !end.half && !end.is24) {
    end.ms %= 12 * HOUR;
    while (end.ms <= start.ms) end.ms += 12 * HOUR;
  }
  if (end.ms > start.ms) return [start.ms, end.ms];
  const length = end.ms + DAY - start.ms;
  const couldBeAfternoon = !end.half && !end.is24 && length > 12 * HOUR;
  if (length === 0 || (end.ms !== 0 && (couldBeAfternoon || length > 20 * HOUR))) {
    throw new Refusal(
      `the end, ${quoted(to)}, is not after the start, ${quoted(from)}; use the 24-hour clock, or am and pm`,
    );
  }
  return [start.ms, end.ms + DAY];
}

/** `unit` is what the header says that a bare number counts. */
export function readLength(cell: string, unit: number | undefined): number {
  const text = plain(cell).replace(",", ".");
  if (/^\d{1,4}(\.\d+)?$/.test(text) && Number(text) > 0) {
    // No class lasts under 9 minutes, and few over 15 hours.
    const sure = unit ?? (Number(text) <= 8 ? HOUR : Number(text) >= 15 ? MINUTE : undefined);
    if (sure) return Math.round(Number(text) * sure);
  }
  const [, hours = "0", minutes = "0"] =
    /^(\d\d?):([0-5]\d)(?::00)?$/.exec(text) ??
    /^(?=.*\p{L})(?:(\d{1,3}(?:\.\d+)?) ?(?:h|hrs?|hours?|std) ?)?(?:(\d{1,4}) ?(?:m|mins?|minutes)?)?$/u.exec(text) ??
    [];
  const length = Math.round(Number(hours) * HOUR + Number(minutes) * MINUTE);
  if (length === 0) throw new Refusal(`${quoted(cell)} is not a length with a unit; write it like 90m, 1h30m or 1:30`);
  return length;
}
