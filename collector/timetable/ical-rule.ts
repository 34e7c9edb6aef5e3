import { Refusal } from "../../shared/refusal.ts";
import { readTime } from "../../shared/time-text.ts";
import { startsOf, type Recurrence } from "./recurrence.ts";
import { DAY, HOUR, MINUTE, wallTimeOf, weekdayOf, type WallTime, type Zone } from "./zone.ts";

const WEEKDAYS = ["MO", "TU", "WE", "TH", "FR", "SA", "SU"];
const FREQUENCIES = ["HOURLY", "DAILY", "WEEKLY", "MONTHLY", "YEARLY"] as const;
const PARTS = /^(FREQ|INTERVAL|COUNT|UNTIL|WKST|X-.*|BY(SECOND|MINUTE|HOUR|DAY|MONTH(DAY)?|YEARDAY|WEEKNO|SETPOS))$/;
const MOST_TIMES_A_DAY = 96;
/** A COUNT that has not run out after this long is taken for no end. */
const COUNTED_FOR = 100 * 366 * DAY;

export interface Stamp {
  time: WallTime;
  form: "date" | "local" | "utc";
}

export function readStamp(text: string): Stamp {
  const [, year, month, day, hour, minute = "00", second = "00", utc] =
    /^(\d{4})-?(\d\d)-?(\d\d)(?:T(\d\d):?(\d\d):?(\d\d)?)?(Z)?$/i.exec(text.trim()) ?? [];
  const time = readTime(`${year}-${month}-${day} ${hour ?? 0}:${minute}:${second}`, "day-first");
  if (time === undefined) throw new Refusal(`"${text.slice(0, 40)}" is not a date or time such as 20270301T090000`);
  return { time, form: hour === undefined ? "date" : utc ? "utc" : "local" };
}

function untilOf(text: string | undefined, zone: Zone): WallTime {
  if (text === undefined) return Infinity;
  const { time, form } = readStamp(text);
  return form === "date" ? time + DAY - 1 : form === "utc" ? wallTimeOf(time, zone) : time;
}

/** Reads an RRULE. Its COUNT becomes a last start, and `spend` is told how many days or starts that went through. */
export function readRule(text: string, start: WallTime, zone: Zone, spend: (steps: number) => void): Recurrence {
  const pairs = text.toUpperCase().replaceAll(" ", "").split(";").filter(Boolean);
  const parts = new Map(pairs.map((pair) => [pair.split("=")[0]!, pair.split("=")[1] ?? ""]));
  const wrong = (part: string): Refusal =>
    new Refusal(`the rule's ${`${part}=${parts.get(part) ?? ""}`.slice(0, 60)} is not valid or not supported`);
  const items = (part: string): string[] | undefined =>
    parts.has(part) ? [...new Set(parts.get(part)!.split(","))] : undefined;
  const numbers = (part: string, least: number, most: number): number[] | undefined => {
    const list = items(part)?.map((item) => (/^[+-]?\d+$/.test(item) ? Number(item) : NaN));
    if (list?.some((each) => !(each >= least && each <= most) || (each === 0 && least < 0))) throw wrong(part);
    return list && [...new Set(list)].sort((a, b) => a - b);
  };
  for (const part of parts.keys()) if (!PARTS.test(part)) throw wrong(part);
  const frequency = FREQUENCIES.find((each) => each === parts.get("FREQ"));
  if (!frequency) throw new Refusal(`${wrong("FREQ").message}; use one of ${FREQUENCIES.join(", ")}`);

  const date = new Date(start);
  const hours = numbers("BYHOUR", 0, 23) ?? (frequency === "HOURLY" ? [...Array(24).keys()] : [date.getUTCHours()]);
  const minutes = numbers("BYMINUTE", 0, 59) ?? [date.getUTCMinutes()];
  const seconds = numbers("BYSECOND", 0, 60) ?? [date.getUTCSeconds()];
  if (hours.length * minutes.length * seconds.length > MOST_TIMES_A_DAY) {
    throw new Refusal(`the rule is over the limit of ${MOST_TIMES_A_DAY} starts a day`);
  }
  const rule: Recurrence = {
    frequency,
    interval: numbers("INTERVAL", 1, 1e6)?.[0] ?? 1,
    anchor: start,
    first: start,
    last: untilOf(parts.get("UNTIL"), zone),
    times: hours.flatMap((h) => minutes.flatMap((m) => seconds.map((s) => h * HOUR + m * MINUTE + s * 1000))),
    weekStart: WEEKDAYS.indexOf(parts.get("WKST") ?? "MO"),
    weekdays: items("BYDAY")?.map((item) => {
      const [, nth = "0", name = ""] = /^([+-]?\d\d?)?(\w\w)$/.exec(item) ?? [];
      if (!WEEKDAYS.includes(name)) throw wrong("BYDAY");
      return { weekday: WEEKDAYS.indexOf(name), nth: /MONTH|YEAR/.test(frequency) ? Number(nth) : 0 };
    }),
    months: numbers("BYMONTH", 1, 12),
    monthDays: numbers("BYMONTHDAY", -31, 31),
    yearDays: numbers("BYYEARDAY", -366, 366),
    weeks: numbers("BYWEEKNO", -53, 53),
    positions: numbers("BYSETPOS", -366, 366),
  };
  if (rule.weekStart < 0) throw wrong("WKST");
  if (rule.positions && frequency === "HOURLY") throw wrong("BYSETPOS");
  if (!rule.weekdays && !rule.monthDays && !rule.yearDays) {
    if (frequency === "WEEKLY" || rule.weeks) rule.weekdays = [{ weekday: weekdayOf(start), nth: 0 }];
    else if (frequency === "MONTHLY" || frequency === "YEARLY") rule.monthDays = [date.getUTCDate()];
    if (frequency === "YEARLY" && !rule.weeks) rule.months ??= [date.getUTCMonth() + 1];
  }

  const count = numbers("COUNT", 1, Infinity)?.[0];
  if (count !== undefined) {
    // DTSTART is the first, whether or not the rule would give it.
    const later = startsOf(rule, start + 1, start + COUNTED_FOR, count - 1);
    const last = count === 1 ? start : later[count - 2];
    spend(later.length + (last === undefined ? COUNTED_FOR : last - start) / DAY);
    rule.last = last ?? rule.last;
  }
  return rule;
}
