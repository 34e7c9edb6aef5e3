import { DURATION_PATTERN, parseDuration } from "./duration.ts";
import { Refusal } from "./refusal.ts";

/** How to read a date such as 01/02/2027. */
export type DateOrder = "day-first" | "month-first";

const EXAMPLE = "write it like 2027-03-01 14:30:00, with Z or +01:00 after it if it is not UTC";
const MONTHS = "january february march april may june july august september october november december".split(" ");
const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? /;
const CLOCK =
  /(?:t|,? (?:at )?)(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?(?:([ap])\.?m\.?)? ?(?:z|utc|gmt)?(?:([+-])(\d\d?):?(\d\d)?)?(?: utc)?$/;
const COMPACT = /^(\d{4})(\d\d)(\d\d)t?(\d\d)(\d\d)(\d\d)(?=$|[z+-])/;
const YEAR_FIRST = /^(\d{4})([-/.]) ?(\d\d?)\2 ?(\d\d?)\.?$/;
const YEAR_LAST = /^(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)$/;
const DAY_THEN_NAME = /^(?<day>\d\d?)(?:st|nd|rd|th|\.)?[-/ ](?<name>[a-z]{3,})\.?,?[-/ ](?<year>\d{4}|\d\d)$/;
const NAME_THEN_DAY = /^(?<name>[a-z]{3,})\.? (?<day>\d\d?)(?:st|nd|rd|th)?,? (?<year>\d{4})$/;
const UNIX_SECONDS = /^\d{9,10}([.,]\d+)?$/;
const UNIX_MS = /^\d{12,13}$/;

const fullYear = (year: string): number => Number(year) + (year.length > 2 ? 0 : Number(year) < 69 ? 2000 : 1900);

function midnight(year: number, month: number, day: number): number | undefined {
  const date = new Date(Date.UTC(year, month - 1, day));
  return date.getUTCFullYear() === year && date.getUTCMonth() === month - 1 ? date.getTime() : undefined;
}

function readDate(text: string, order: DateOrder): number | undefined {
  const iso = YEAR_FIRST.exec(text);
  if (iso) return midnight(Number(iso[1]), Number(iso[3]), Number(iso[4]));
  const [, first, mark, second, lastPart] = YEAR_LAST.exec(text) ?? [];
  // 27-03-01 could also begin with its year.
  if (lastPart && (mark !== "-" || lastPart.length === 4)) {
    // Nobody who writes dates with dots puts the month first.
    const [day, month] = mark === "." || order === "day-first" ? [first, second] : [second, first];
    return midnight(fullYear(lastPart), Number(month), Number(day));
  }
  const { day, name, year } = (DAY_THEN_NAME.exec(text) ?? NAME_THEN_DAY.exec(text))?.groups ?? {};
  if (!name || !year) return undefined;
  return midnight(fullYear(year), MONTHS.findIndex((month) => month.startsWith(name)) + 1, Number(day));
}

/** Milliseconds from midnight UTC. */
function readClock(clock: RegExpExecArray): number | undefined {
  const [, hour, minute, second = "0", fraction = "0", half, sign, zoneHours = "0", zoneMinutes = "0"] = clock;
  const hours = half ? (Number(hour) % 12) + (half === "p" ? 12 : 0) : Number(hour);
  const zone = (sign === "-" ? -1 : 1) * (60 * Number(zoneHours) + Number(zoneMinutes));
  const ms = ((60 * hours + Number(minute)) * 60 + Number(second)) * 1000 + Math.round(Number(`0.${fraction}`) * 1000);
  const valid = Number(hour) <= (half ? 12 : 24) && Number(minute) < 60 && Number(second) <= 60 && ms <= 86_401_000;
  return valid && Math.abs(zone) <= 14 * 60 ? ms - zone * 60_000 : undefined;
}

function tidied(written: string): string {
  return written
    .trim()
    .toLowerCase()
    .replaceAll(/\s+/g, " ")
    .replace(WEEKDAY, "")
    .replace(COMPACT, "$1-$2-$3t$4:$5:$6");
}

/** Whether a time is the same moment in every zone: it names its offset, or is Unix time. */
export function isAbsoluteTime(written: string): boolean {
  const text = tidied(written);
  return UNIX_SECONDS.test(text) || UNIX_MS.test(text) || /z|utc|gmt|[+-]/.test(CLOCK.exec(text)?.[0] ?? "");
}

/** Unix ms, or `undefined` if the text is no time when its date is read in this order. */
export function readTime(written: string, order: DateOrder): number | undefined {
  if (written.length > 80) return undefined;
  const text = tidied(written);
  if (UNIX_SECONDS.test(text)) return Math.round(Number(text.replace(",", ".")) * 1000);
  if (UNIX_MS.test(text)) return Number(text);
  const clock = CLOCK.exec(text);
  const date = readDate(clock ? text.slice(0, clock.index) : text, order);
  const sinceMidnight = clock ? readClock(clock) : 0;
  return date === undefined || sinceMidnight === undefined ? undefined : date + sinceMidnight;
}

/** Unix ms of a date and time as people write them, or of Unix seconds or ms. It is UTC unless it names an offset. */
export function parseTime(text: string, order?: DateOrder): number {
  const time = readTime(text, order ?? "day-first");
  const other = order ? time : readTime(text, "month-first");
  if (time !== undefined && other !== undefined && time !== other) {
    throw new Refusal(`"${text}" could have the day or the month first; ${EXAMPLE}`);
  }
  const found = time ?? other;
  if (found === undefined) throw new Refusal(`"${text.slice(0, 80)}" is not a time; ${EXAMPLE}`);
  return found;
}

/** As `parseTime`, and a duration such as `10m` is that long before `now`. */
export function parseTimeOrAge(text: string, now: number): number {
  if (DURATION_PATTERN.test(text)) return now - parseDuration(text);
  if (/^\d{1,8} ?[a-z]*$/i.test(text)) {
    throw new Refusal(`"${text}" is neither a duration, such as 10m or 7d, nor a time, such as 2027-03-01T14:30Z`);
  }
  return parseTime(text);
}

/** Unix ms as it stands in JSON. */
export const iso = (time: number): string => new Date(time).toISOString();
