import { Refusal } from "../../shared/refusal.ts";
import { quoted } from "./cells.ts";
import type { Fields } from "./columns.ts";
import type { Recurrence, Span } from "./recurrence.ts";
import type { DateSpan } from "./settings.ts";
import { plain } from "./words.ts";
import { DAY, weekdayOf, type WallTime } from "./zone.ts";

const WEEK = 7 * DAY;
const YEAR = Array.from({ length: 53 }, (_, index) => index + 1);
const EVERY = /^(|-|all|every|each|weekly|alle|jede|wochentlich|toutes|todas|매주)$/;
const PARITY = /\(?(?:(odd|ungerade|impaires?|impares|홀수)|(even|gerade|paires?|pares|짝수))\)?/;

/** The numbers in a cell such as "1-6, 8" or "odd": "all" if it limits nothing, and none if it cannot be read. */
function weeksIn(cell: string, wraps = false): number[] | "all" {
  const text = plain(cell.slice(0, 400))
    .replaceAll(/\b(weeks?|wks?|kw|wochen?|w)(?![a-z])\.? ?|주차?/g, "")
    .trim();
  if (EVERY.test(text)) return "all";
  const [parity = "", odd] = PARITY.exec(text) ?? [];
  const items = text
    .replace(parity, "")
    .replaceAll(/ ?(?:[-–—~]|\.\.|to|bis) ?/g, "-")
    .split(/and|[ ,;/&+]/)
    .filter(Boolean);
  const weeks = new Set(items.length === 0 ? YEAR : []);
  for (const item of items) {
    const [from = NaN, to = from] = /^\d\d?(-\d\d?)?$/.test(item) ? item.split("-").map(Number) : [];
    if (!(from <= 53 && to <= 53) || (to < from && !wraps)) return [];
    for (const week of [0, ...YEAR])
      if (from <= to ? from <= week && week <= to : week >= from || (week > 0 && week <= to)) weeks.add(week);
  }
  return [...weeks].filter((week) => !parity || week % 2 === (odd ? 1 : 0)).sort((a, b) => a - b);
}

export function namesFirstWeek(cell: string): boolean {
  return cell !== "" && weeksIn(cell)[0] === 1;
}

/** A term that begins at a weekend counts its weeks from that day. */
const weekOne = (day: WallTime): WallTime => (weekdayOf(day) >= 5 ? day : day - weekdayOf(day) * DAY);

/**
 * What a weekly row's columns of weeks add to its rule. Weeks count from the start of each term, or without terms from
 * the latest of `firstDates`, which are days in some week 1, that is not after the row's own first date.
 */
export function heldIn(
  row: Pick<Fields, "weeks" | "calendarWeeks">,
  date: WallTime | undefined,
  terms: readonly DateSpan[],
  firstDates: () => WallTime[],
): Pick<Recurrence, "weeks" | "within"> {
  const isOfYear = row.calendarWeeks !== "" || /^kw/i.test(row.weeks);
  const cell = row.calendarWeeks || row.weeks;
  const weeks = cell ? weeksIn(cell, isOfYear) : "all";
  if (weeks === "all") return {};
  if (weeks.length === 0) {
    throw new Refusal(
      `${quoted(cell)} is not a list of weeks; write it like 1-6, 8 or odd, in a cell formatted as text`,
    );
  }
  if (isOfYear) return { weeks };

  const starts = date === undefined || terms.length > 0 ? [] : firstDates().filter((first) => weekOne(first) <= date);
  const counts = starts.length > 0 ? [{ from: Math.max(...starts), to: Infinity }] : terms;
  if (counts.length === 0) {
    throw new Refusal(
      `nothing says when week 1 of ${quoted(cell)} is; give the pool "terms" (or \`wakeherd timetable\` a --term), or head the column "calendar weeks"`,
    );
  }
  const within = counts.flatMap(({ from, to }) =>
    weeks.flatMap((week): Span[] => {
      const start = weekOne(from) + (week - 1) * WEEK;
      return start <= to ? [[start, Math.min(start + WEEK, to + DAY)]] : [];
    }),
  );
  if (within.length === 0) {
    throw new Refusal(
      `no term lasts until the weeks ${quoted(cell)}; if they are weeks of the year, head the column "calendar weeks"`,
    );
  }
  if (weeks.length === 1 && date !== undefined && !within.some(([from, to]) => from <= date && date < to)) {
    throw new Refusal(
      `${quoted(cell)} could be one week or a number of weeks; write a span such as 1-6, or date the row`,
    );
  }
  return { within };
}
