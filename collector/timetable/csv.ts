import { readNumber } from "../../shared/number-text.ts";
import { Refusal } from "../../shared/refusal.ts";
import type { DateOrder } from "../../shared/time-text.ts";
import { quoted, readDate, readHours, readLength, readTimeOfDay, splitClocks, splitDateAndClock } from "./cells.ts";
import { readRows, type Row } from "./csv-rows.ts";
import type { Entry, Listing } from "./entry.ts";
import { roomKey } from "./rooms.ts";
import type { DateSpan } from "./settings.ts";
import { heldIn, namesFirstWeek } from "./weeks.ts";
import { hasCancelledTitle, isCancelledStatus, isNo, isYes, plain, weekdayReader } from "./words.ts";
import { DAY, fixedZone, remembered, weekdayOf, type WallTime, type Zone } from "./zone.ts";

const MOST_CANCEL_STEPS = 5_000_000;
const ORDERS = ["day-first", "month-first"] as const;

type Weekdays = ReturnType<typeof weekdayReader>;
type DatedRow = Row & { offset?: number | undefined; endOffset?: number | undefined };

const exceptions = (row: Row): string[] =>
  row.except
    .split(/[;|\n]|,(?! ?\d{4}\b(?![-/.]))/)
    .map((each) => each.trim())
    .filter(Boolean);

/** Moves each value to its own field, since a column's heading says less than its cells do. */
function sorted(
  row: DatedRow,
  weekdays: Weekdays,
  split: typeof splitDateAndClock,
  isDate: (cell: string) => boolean,
): DatedRow {
  if (isDate(row.day) && !row.date) [row.date, row.day] = [row.day, ""];
  if (!row.day && weekdays(row.date)) [row.day, row.date] = [row.date, ""];
  if (isDate(row.start) && !row.date) [row.date, row.start] = [row.start, ""];
  if (isDate(row.end) && !row.start && !row.endDate) [row.endDate, row.end] = [row.end, ""];
  if (/\d\d/.test(row.cancelled)) [row.except, row.cancelled] = [`${row.except};${row.cancelled}`, ""];
  row.start ||= row.time;
  const [from, to] = [split(row.start || row.date), split(row.end || row.endDate)];
  if (from) [row.date, row.start, row.offset] = [from.date, from.clock, from.offset];
  if (to) [row.endDate, row.end, row.endOffset] = [to.date, to.clock, to.offset];
  const clocks = splitClocks(row.start);
  if (clocks.length === 2 && !row.end) [row.start, row.end] = clocks as [string, string];
  return row;
}

/** One date that can be read in only one order, or that fits its weekday in only one, settles it for the file. */
function dateReader(
  rows: Row[],
  weekdays: Weekdays,
  read: (cell: string) => (WallTime | undefined)[],
): (cell: string) => WallTime {
  let order: DateOrder | undefined;
  const settle = (fits: boolean[]): void =>
    void (order ??= fits[0] === fits[1] ? undefined : ORDERS[fits.indexOf(true)]);
  for (const row of rows) {
    for (const cell of [row.date, row.endDate, ...exceptions(row)])
      settle(read(cell).map((date) => date !== undefined));
  }
  for (const { day, date, endDate } of rows) {
    const days = endDate ? undefined : weekdays(day);
    if (days) settle(read(date).map((each) => days.includes(weekdayOf(each ?? NaN))));
  }
  return (cell) => {
    const [dayFirst, monthFirst] = read(cell);
    if (!order && dayFirst !== monthFirst) {
      throw new Refusal(`${quoted(cell)} could have the day or the month first; write dates like 2027-03-01`);
    }
    const date = order === "month-first" ? monthFirst : dayFirst;
    if (date !== undefined) return date;
    const cause = (dayFirst ?? monthFirst) === undefined ? "is not a date" : `is not ${order}, as other dates are`;
    throw new Refusal(`${quoted(cell)} ${cause}; write dates like 2027-03-01`);
  };
}

function seatsOf(cell: string): number | undefined {
  if (/^(|all|tb[acd]|\?)$/i.test(cell)) return undefined;
  const text = plain(cell).replace(/(?<=\d) ?\p{L}+$/u, "");
  const seats = [readNumber(text, "."), readNumber(text, ",")].filter((each) => Number.isInteger(each) && each! >= 0);
  if (seats.length === 0)
    throw new Refusal(`${quoted(cell)} is not a number of seats; write a whole number, or nothing`);
  return Math.max(...(seats as number[]));
}

interface Cancellation extends Entry {
  from: WallTime;
  to: WallTime;
  isTimed: boolean;
}

/** A cancelled row with a date also takes that day out of the weekly rows that it describes. */
function cancel(weekly: Entry[], { start, title, room, from, to, isTimed }: Cancellation): void {
  const inRoom = weekly.filter(
    (entry) =>
      (!isTimed || entry.repeats!.rule.times[0] === start - from) &&
      (!room || roomKey(room) === roomKey(entry.room ?? room)),
  );
  const titled = inRoom.filter((entry) => plain(title).includes(plain(entry.title)));
  // With no hours, a title that no class has is the reason, such as "Open day".
  for (const { repeats } of titled.length > 0 || (isTimed && title) ? titled : inRoom) {
    for (let day = from; day <= to; day += DAY) repeats!.skippedDays.add(day);
  }
}

/** With `needsTimes` off, as in a list of holidays, a date alone is that whole day. */
export function readCsvListing(
  file: string,
  bytes: Buffer,
  local: Zone,
  needsTimes: boolean,
  terms: readonly DateSpan[],
): Listing {
  const { rows: written, lengthUnit, hasFirstDates } = readRows(file, bytes, needsTimes);
  const weekdays = weekdayReader(written.map((row) => row.day || row.date));
  const readings = remembered((cell: string) => ORDERS.map((order) => readDate(cell, order)));
  const split = remembered(splitDateAndClock);
  const rows = written.map((row) => sorted(row, weekdays, split, (cell) => readings(cell).some(Boolean)));
  const dateOf = dateReader(rows, hasFirstDates ? () => undefined : weekdays, readings);
  const cancellations: Cancellation[] = [];
  const zoneAt = remembered(fixedZone);
  // A row that is held in week 1 starts in week 1, whether its date is the term's first or its own.
  const firstDates = new Set(
    rows.filter((row) => row.day && row.date && namesFirstWeek(row.weeks)).map(({ date }) => date),
  );

  function entryOf(row: DatedRow): Entry[] {
    if (!isNo(row.cancelled) && !isYes(row.cancelled) && !isCancelledStatus(row.cancelled)) {
      throw new Refusal(`${quoted(row.cancelled)} does not say whether the class is cancelled; write yes or no`);
    }
    const isCancelled =
      needsTimes && (!isNo(row.cancelled) || isCancelledStatus(row.status) || hasCancelledTitle(row.title));
    if (isCancelled && !row.date) return [];
    const days = weekdays(row.day);
    if (row.day && !days)
      throw new Refusal(
        `${quoted(row.day)} is neither a day of the week nor a date; write it in full, like Monday or 2027-03-01`,
      );
    if (!days && !row.date) throw new Refusal("this row has no day or date; give it one, or remove it");
    const [date, endDate] = [row.date, row.endDate].map((cell) => (cell ? dateOf(cell) : undefined));
    if (endDate! < date!) throw new Refusal(`the last date, ${quoted(row.endDate)}, is before the first`);
    const isOvernight = days?.length === 1 && endDate === date! + DAY && days[0] === weekdayOf(date!);
    const isWeekly =
      days &&
      (date === undefined ||
        days.length > 1 ||
        (endDate === undefined ? hasFirstDates : endDate !== date && !isOvernight));
    if (days && !isWeekly && !days.includes(weekdayOf(date!))) {
      throw new Refusal(
        `${quoted(row.date)} is not a ${quoted(row.day)}; correct one of them, or add an end date for a weekly class`,
      );
    }

    const extraDays = isWeekly ? 0 : (endDate ?? date!) - date!;
    const isAllDay =
      isYes(row.allDay) || /^all.day$/i.test(row.start) || (!row.start && !row.end && (isCancelled || !needsTimes));
    let [start, end] = [0, extraDays + DAY];
    if (isAllDay) end -= extraDays > 0 && row.end && readTimeOfDay(row.end) === 0 ? DAY : 0;
    else if (!row.start || !(row.end || row.length || isCancelled)) {
      throw new Refusal(`this row has no ${row.start ? "end" : "start"} time; give it one, or remove the row`);
    } else if (!row.end)
      end = (start = readTimeOfDay(row.start)) + (isCancelled ? 0 : readLength(row.length, lengthUnit));
    else if (extraDays > 0) [start, end] = [readTimeOfDay(row.start), extraDays + readTimeOfDay(row.end)];
    else [start, end] = readHours(row.start, row.end);

    const { offset, endOffset = offset } = row;
    const entry: Entry = {
      title: row.title,
      room: row.room || undefined,
      likelyRoom: row.likelyRoom,
      seats: seatsOf(row.seats),
      worker: row.worker || undefined,
      image: row.image || undefined,
      zone: offset === undefined ? local : zoneAt(offset),
      start: (date ?? 0) + start,
      wallLength: end - start + (offset === undefined ? 0 : offset - endOffset!),
      exactLength: 0,
    };
    if (isCancelled && !isWeekly)
      cancellations.push({ ...entry, from: date!, to: date! + (isAllDay ? end - DAY : 0), isTimed: !isAllDay });
    if (isCancelled) return [];
    const skippedDays = new Set(exceptions(row).map(dateOf));
    if (!isWeekly) return skippedDays.has(date!) ? [] : [entry];
    const rule = {
      frequency: "DAILY" as const,
      interval: 1,
      anchor: 0,
      first: date ?? -Infinity,
      last: (endDate ?? Infinity) + DAY - 1,
      times: [start],
      weekStart: 0,
      weekdays: days.map((weekday) => ({ weekday, nth: 0 })),
      ...heldIn(row, date, terms, () => [...firstDates].map(dateOf)),
    };
    return [{ ...entry, repeats: { rule, shift: 0, skipped: new Set(), skippedDays } }];
  }

  const entries = rows.flatMap((row) => {
    try {
      return entryOf(row);
    } catch (error) {
      throw error instanceof Refusal ? new Refusal(`${file}:${row.line}: ${error.message}`) : error;
    }
  });
  const weekly = entries.filter(({ repeats }) => repeats);
  if (
    weekly.length * cancellations.reduce((days, { from, to }) => days + 1 + (to - from) / DAY, 0) >
    MOST_CANCEL_STEPS
  ) {
    throw new Refusal(`${file}: weekly rows times cancelled days are over the limit of 5 million; export less`);
  }
  for (const each of cancellations) cancel(weekly, each);
  return { entries, rooms: new Set(rows.map(({ room }) => room).filter(Boolean)) };
}
