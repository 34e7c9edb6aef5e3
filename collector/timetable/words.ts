import { DAY, remembered } from "./zone.ts";

/** English comes first, and wins where a short name means different days in two languages. */
const LANGUAGES = "en de fr es it pt nl sv da nb fi pl cs sk hu ro el tr ru uk ko ja zh".split(" ");
const CANCELLED =
  "cancel+ed|cancel+ation|cancel|cancelad[oa]|cancellat[oa]|annule+|annullat[oa]|anulad[oa]|abgesagt|entfallt|fallt aus|ausfall|geannuleerd|vervalt|installd|odwolane|휴강|취소";

/** Without case and accents. */
export const plain = (text: string): string =>
  text
    .normalize("NFKD")
    .replaceAll(/\p{M}/gu, "")
    .normalize()
    .toLowerCase()
    .replaceAll("ł", "l")
    .replaceAll(/\s+/g, " ")
    .trim();

const CANCELLED_TITLE = new RegExp(`^(${CANCELLED})( event)? ?(:|- )|[([](${CANCELLED})[)\\]]| - (${CANCELLED})$`);
const CANCELLED_STATUS = new RegExp(
  `^(${CANCELLED}|no class(es)?|holiday|deleted|postponed)([.!]?$| ?[-:,(]| due | because )`,
);

/** Only as a tag, such as Outlook's "Canceled: Networks", since a class may be about noise cancellation. */
export const hasCancelledTitle = (title: string): boolean => CANCELLED_TITLE.test(plain(title));
/** "Cancelled on 3 March" or "Cancelled in week 7" is a note about a class that goes on. */
export const isCancelledStatus = (status: string): boolean =>
  !/\d/.test(status) && CANCELLED_STATUS.test(plain(status));
export const isYes = (cell: string): boolean => /^(y|yes|true|wahr|vrai|1|x|ja|oui|si|sim|예|✓|✔)$/.test(plain(cell));
export const isNo = (cell: string): boolean =>
  /^(|-|n|no|false|falsch|faux|0|nein|nee|non|nao|아니오)$/.test(plain(cell));

const bare = (name: string): string => plain(name).replace(/\.$|-feira/, "");

function namesIn(part: "weekday" | "month") {
  // 2024 began on a Monday.
  const dates = Array.from({ length: part === "month" ? 12 : 7 }, (_, index) =>
    part === "month" ? Date.UTC(2024, index) : Date.UTC(2024, 0) + index * DAY,
  );
  return remembered((language: string) => {
    const names = new Map<string, number>();
    for (const width of ["long", "short"] as const) {
      // Beside a day, a month has the form that it has in a date.
      const format = new Intl.DateTimeFormat(language, {
        [part]: width,
        timeZone: "UTC",
        ...(part === "month" && { day: "numeric" }),
      });
      for (const [index, date] of dates.entries()) {
        names.set(bare(format.formatToParts(date).find(({ type }) => type === part)!.value), index);
      }
    }
    return names;
  });
}

const [weekdayNames, monthNames] = [namesIn("weekday"), namesIn("month")];

/** The number of a name, or of the only name that begins so. */
function numberIn(names: Map<string, number>, word: string): number | undefined {
  const begun = new Set([...names].filter(([name]) => word.length >= 2 && name.startsWith(word)).map(([, at]) => at));
  return names.get(word) ?? (begun.size === 1 ? [...begun][0] : undefined);
}

/** January is 0. */
export function monthNamed(word: string): number | undefined {
  for (const language of LANGUAGES) {
    const month = numberIn(monthNames(language), bare(word));
    if (month !== undefined) return month;
  }
  return undefined;
}

const SETS: [RegExp, number[]][] = [
  [/^(daily|every ?day|taglich|매일)$/, [0, 1, 2, 3, 4, 5, 6]],
  [/^(weekdays?|workdays?|평일)$/, [0, 1, 2, 3, 4]],
  [/^(weekends?|wochenende|주말)$/, [5, 6]],
];
/** As in American course lists: MWF, TR, TuTh. */
const LETTERS = ["m", "t|tu", "w", "r|th", "f", "sa", "su|u"].map((letters) => new RegExp(`^(${letters})$`));

function weekdaysOfWord(word: string, language: string): number[] | undefined {
  const names = weekdayNames(language);
  const day = numberIn(names, word) ?? (word.length > 3 ? numberIn(names, word.replace(/s$/, "")) : undefined);
  if (day !== undefined) return [day];
  const letters =
    language === "en" ? word.split(/(th|tu|sa|su|.)/).filter(Boolean) : word.replace("요일", "").split("");
  const days = letters.map((letter) =>
    language === "en" ? LETTERS.findIndex((each) => each.test(letter)) : (names.get(letter) ?? -1),
  );
  const isList = days.length > 0 && days.every((each, at) => each > (days[at - 1] ?? -1));
  return isList && /en|ko|ja/.test(language) ? days : undefined;
}

/** The days, with Monday as 0, of a name, a list or a span in one language. */
function weekdaysIn(cell: string, language: string): number[] | undefined {
  const text = plain(cell).replaceAll("-feira", "");
  const set = SETS.find(([pattern]) => pattern.test(text));
  if (set) return set[1];
  const days = new Set<number>();
  const items = text
    .replace(/^(every|매주) /, "")
    .replaceAll(/ ?([-–—~]|\.\.) ?| (to|through|thru|bis|a|au|al|t\/m) /g, "-")
    .split(/ (?:and|und|et|y|e|en) |[ ,;/&+|·]/);
  for (const item of items.filter(Boolean)) {
    const ends = item.split("-").map((word) => weekdaysOfWord(word.replace(/\.$/, ""), language));
    if (!ends.every((end) => end !== undefined)) return undefined;
    const named = ends.flat();
    // Three or more, as in Mon-Wed-Fri, are a list.
    const isSpan = ends.length === 2 && named.length === 2;
    if (isSpan) for (let day = named[0]!; day !== named[1]; day = (day + 1) % 7) days.add(day);
    for (const day of named) days.add(day);
  }
  return days.size > 0 ? [...days] : undefined;
}

/**
 * A reader of weekdays for one file. "Do" is Thursday or Sunday, so the languages that fit most of `cells` lead, and a
 * cell on which they disagree is not read.
 */
export function weekdayReader(cells: Iterable<string>): (cell: string) => number[] | undefined {
  const isWords = (cell: string): boolean => /^\D{1,80}$/.test(cell);
  const sample = [...new Set(cells)].filter(isWords).slice(0, 50);
  const misses = remembered((language: string) => sample.filter((cell) => !weekdaysIn(cell, language)).length);
  return remembered((cell) => {
    if (!isWords(cell)) return undefined;
    const english = weekdaysIn(cell, "en");
    if (english && misses("en") === 0) return english;
    const fitting = LANGUAGES.filter((language) => weekdaysIn(cell, language));
    const best = fitting.filter((language) => misses(language) === Math.min(...fitting.map(misses)));
    if (best.includes("en")) return english;
    const readings = best.map((language) => weekdaysIn(cell, language)!);
    return new Set(readings.map(String)).size === 1 ? readings[0] : undefined;
  });
}
