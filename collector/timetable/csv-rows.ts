import { splitCsv } from "../../shared/csv.ts";
import { isMissing } from "../../shared/number-text.ts";
import { Refusal } from "../../shared/refusal.ts";
import { columnsOf, FIELDS, type Fields } from "./columns.ts";
import { MOST_ENTRIES } from "./entry.ts";
import { isNo, isYes, weekdayReader } from "./words.ts";
import { HOUR, MINUTE } from "./zone.ts";

export interface Row extends Fields {
  line: number;
  likelyRoom?: string;
}

interface Table {
  rows: Row[];
  /** What the header says that a bare length counts. */
  lengthUnit: number | undefined;
  /** Whether the header calls the date a first one, from which a weekday repeats. */
  hasFirstDates: boolean;
}

/** A table's classes, one a row, with its layout undone: titles, headings, merged cells and grids. */
export function readRows(file: string, bytes: Buffer, needsTimes: boolean): Table {
  const { separator, rows: all } = splitCsv(file, bytes, {
    isHeader: (row) => row.cells.length > 1 && !!columnsOf(row, needsTimes),
    mostRows: MOST_ENTRIES,
  });
  const at = all.slice(0, 100).findIndex((row) => columnsOf(row, needsTimes));
  const header = all[at];
  if (!header) {
    throw new Refusal(
      `${file}:${all[0]?.line ?? 1}: no row names the columns; begin with one such as day,start,end,title,room,seats`,
    );
  }
  if (all.length > MOST_ENTRIES)
    throw new Refusal(`${file}: it is over the limit of ${MOST_ENTRIES} rows; export less`);
  const { of, days } = columnsOf(header, needsTimes)!;
  const headerText = header.cells.join();
  const body = all.slice(at + 1).filter(({ cells }) => cells.join() !== headerText);
  const weekdays = weekdayReader(body.map(({ cells }) => cells[of.day ?? of.date ?? 0] ?? ""));
  const width = header.cells.length;
  const isCut =
    (body.at(-1)?.cells.length ?? width) < width && body.slice(0, -1).every(({ cells }) => cells.length >= width);
  if (
    isCut &&
    (body.at(-1)!.cells.length > 1 || /^\S+$/.test(body.at(-1)!.cells[0]!)) &&
    !/[\r\n]\0?$/.test(bytes.subarray(-2).toString("latin1"))
  ) {
    throw new Refusal(
      `${file}:${body.at(-1)!.line}: the file stops in the middle of this row; save it again, or end it with a line break`,
    );
  }

  const rows: Row[] = [];
  let above: Partial<Row> = {};
  for (const { line, cells } of body) {
    if (cells.slice(width).some(Boolean)) {
      throw new Refusal(
        `${file}:${line}: this row has more cells than the header; put a value that holds "${separator}" in quotes`,
      );
    }
    const row = { line } as Row;
    for (const field of FIELDS) {
      const cell = cells[of[field] ?? -1] ?? "";
      row[field] = field !== "title" && isMissing(cell) ? "" : cell;
    }
    const filled = cells.filter(Boolean);
    const hasHours = /\d/.test(row.start + row.end + row.time);
    if (!hasHours && /^(grand )?(totals?|sum):?$/i.test(filled[0] ?? "")) continue;
    if (filled.length === 1 && needsTimes && !/^[\d\s:.-]+$/.test(row.start + row.time)) {
      // A heading that names a day holds for the rows below it. Any other lone text is a note.
      const isDay = weekdays(filled[0]!) || (/^(\S+ )?\d.*\d$/.test(filled[0]!) && (row.day || row.date));
      if (isDay) above = { day: filled[0]!, date: "" };
      // It may be a misspelt day, whose classes must not fall to the day before.
      else if (row.day || row.date) above = {};
      continue;
    }

    // A merged cell is saved in its first row alone.
    if (!row.day && !row.date) {
      Object.assign(row, {
        day: above.day ?? "",
        date: above.date ?? "",
        endDate: row.endDate || (above.endDate ?? ""),
      });
      if (!row.start && !row.end && !row.time && (row.title || days.length > 0)) {
        Object.assign(row, { start: above.start ?? "", end: above.end ?? "", time: above.time ?? "" });
      }
    }
    const when = Math.min(...[of.day, of.date, of.start, of.time].map((column) => column ?? Infinity));
    for (const field of ["room", "title"] as const) if (of[field]! < when) row[field] ||= above[field] ?? "";
    if (!row.room) row.likelyRoom = above.room || above.likelyRoom;
    above = row;

    if (days.length === 0) rows.push(row);
    for (const column of days) {
      const cell = cells[column] ?? "";
      if (!isNo(cell)) rows.push({ ...row, day: header.cells[column]!, title: isYes(cell) ? row.title : cell });
    }
  }
  if (rows.length === 0)
    throw new Refusal(`${file}:${header.line}: no classes follow the header; check what was saved`);
  const heading = header.cells[of.length ?? -1] ?? "";
  return {
    rows,
    hasFirstDates: /start|begin|first|from|시작/i.test(header.cells[of.date ?? -1] ?? ""),
    lengthUnit: /min/i.test(heading) ? MINUTE : /hour|\bh(rs)?\b/i.test(heading) ? HOUR : undefined,
  };
}
