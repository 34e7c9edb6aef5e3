import { CsvError, parse } from "csv-parse/sync";
import { CsvTable, type CsvRow } from "./csv-table.ts";
import { isNumber } from "./number-text.ts";
import { readBounded } from "./read-bounded.ts";
import { messageOf, Refusal } from "./refusal.ts";
import { checkTable, MOST_CELLS } from "./text-size.ts";
import { readTime } from "./time-text.ts";

const MOST_BYTES = 64 * 1024 * 1024;
const MOST_COLUMNS = 10_000;
/** The separator and the header are looked for in this many rows. */
const HEAD_ROWS = 100;
/** The comma comes late, since it is also a decimal mark. */
const SEPARATORS = ["\t", ";", "|", ","];
/** Stands for the separator of a file with one column. */
const NO_SEPARATOR = "\u001f";
/** A cell of a row of units, which some programs put under the header. */
const UNIT = /^(\(.*\)|\[.*]|%|-|m?s|utc|percent|seconds|[kmg]?i?b(\/s)?|bytes(\/s)?)$/i;

const isValue = (cell: string): boolean =>
  isNumber(cell) || (readTime(cell, "day-first") ?? readTime(cell, "month-first")) !== undefined;
const filled = ({ cells }: CsvRow): string[] => cells.filter(Boolean);

/** The rows that hold anything. A trial reads only the first few, and passes over faults. */
function split(bytes: Buffer, delimiter: string, trial: boolean, rows: CsvRow[] = [], most = Infinity): CsvRow[] {
  parse(bytes, {
    delimiter,
    bom: true,
    record_delimiter: ["\r\n", "\n", "\r"],
    comment: "#",
    comment_no_infix: true,
    ltrim: delimiter !== "\t",
    relax_quotes: true,
    relax_column_count: true,
    skip_records_with_empty_values: true,
    skip_records_with_error: trial,
    skip_empty_lines: true,
    to: trial ? HEAD_ROWS : most === Infinity ? -1 : most + 1,
    on_record(cells: string[], { lines }) {
      rows.push({ line: lines, cells: cells.map((cell) => cell.trim()) });
      return trial ? cells : null;
    },
  });
  return rows;
}

function separatorOf(file: string, bytes: Buffer): string {
  const lines = split(bytes, NO_SEPARATOR, true);
  const first = lines.findIndex(({ cells }) => isNumber(cells[0]!));
  const body = lines.slice(Math.max(0, first));
  if (first >= 0 && body.every(({ cells }) => isNumber(cells[0]!) || !/[\t;|,]/.test(cells[0]!))) {
    // Every line could be one number. With a comma or a space in each, it could as well be two.
    const gap = [",", " "].find((mark) => body.every(({ cells }) => cells[0]!.includes(mark)));
    const above = lines[first - 1]?.cells[0];
    if (gap === undefined || above?.includes(gap) === false) return NO_SEPARATOR;
    if ((above === undefined || gap === " ") && body.every(({ cells }) => isNumber(cells[0]!))) {
      const remedy =
        gap === " "
          ? "remove the spaces, or part columns with commas"
          : "add a first line that names the column or columns";
      throw new Refusal(`${file}:${body[0]!.line}: "${body[0]!.cells[0]}" could be one number or two; ${remedy}`);
    }
  }
  const scores = SEPARATORS.map((separator) => split(bytes, separator, true).filter(({ cells }) => cells.length > 1));
  // A title may hold any of them, so the first that parts most rows wins.
  const most = Math.max(...scores.map(({ length }) => length));
  return SEPARATORS.find((_, index) => 2 * scores[index]!.length > Math.max(most, lines.length - 10)) ?? NO_SEPARATOR;
}

/** Where the rows of values begin. What stands just above them is the header, and all above that is titles. */
function bodyStart(head: readonly CsvRow[]): number {
  const isWide = head.some((row) => filled(row).length > 1 && row.cells.some(isValue));
  // A note such as "Exported, 2027-03-01" has a value too, but not at its start.
  const surely = head.findIndex((row) => isValue(filled(row)[0] ?? "") && (!isWide || filled(row).length > 1));
  const hasValues = head.map((row) => row.cells.some(isValue));
  if (surely >= 0) return hasValues.lastIndexOf(false, surely) + 1;
  const widest = Math.max(...head.map((row) => filled(row).length));
  const header = head.findIndex((row, index) => !hasValues[index] && filled(row).length >= Math.max(2, widest - 1));
  const firstValues = hasValues.indexOf(true);
  if (firstValues < 0) return Math.max(0, header) + 1;
  return header >= 0 && header < firstValues ? header + 1 : firstValues;
}

/**
 * The rows that hold anything, as they stand. Where the caller knows its header, that settles the separator. Reading
 * stops one row past `mostRows`.
 */
export function splitCsv(
  file: string,
  bytes: Buffer,
  { isHeader, mostRows }: { isHeader?: (row: CsvRow) => boolean; mostRows?: number } = {},
): { separator: string; rows: CsvRow[] } {
  const rows: CsvRow[] = [];
  try {
    checkTable(file, bytes);
    const known = isHeader && SEPARATORS.find((each) => split(bytes, each, true).some(isHeader));
    const separator = known ?? separatorOf(file, bytes);
    return { separator, rows: split(bytes, separator, false, rows, mostRows) };
  } catch (error) {
    if (error instanceof Refusal) throw error;
    if (error instanceof CsvError && error.code === "CSV_QUOTE_NOT_CLOSED") {
      throw new Refusal(`${file}:${(rows.at(-1)?.line ?? 0) + 1}: a quote is never closed; close or remove it`);
    }
    throw new Refusal(`${file}: cannot be read: ${messageOf(error)}`);
  }
}

export function readTableFile(file: string, remedy: string): Buffer {
  try {
    return readBounded(file, MOST_BYTES, { remedy });
  } catch (error) {
    throw new Refusal(`${file}: cannot be read: ${messageOf(error)}`);
  }
}

/** Reads a table as people and spreadsheets save it: any usual separator, titles, empty rows and empty margins. */
export function readCsv(file: string): CsvTable {
  const { separator, rows: all } = splitCsv(file, readTableFile(file, "split it"));
  const start = bodyStart(all.slice(0, HEAD_ROWS));
  const [above, last] = [all[start - 2], all[start - 1]];
  const isUnits =
    above &&
    last &&
    filled(above).length >= Math.max(2, filled(last).length) &&
    filled(last).every((cell) => UNIT.test(cell));
  let header = isUnits ? above : last;
  const first = all[start];
  // A title above a table that has no header.
  if (header && first && filled(header).length === 1 && header.cells.length < filled(first).length) header = undefined;
  const headerText = header?.cells.join();
  const rows = all.slice(start).filter(({ cells }) => cells.join() !== headerText);
  if (/^(grand )?(totals?|sum|average|mean):?$/i.test(rows.at(-1)?.cells.find(Boolean) ?? "")) rows.pop();
  const table = new CsvTable(file, separator, header, rows);

  const shaped = header ? [header, ...rows] : rows;
  const left = shaped.reduce((least, { cells }) => Math.min(least, cells.findIndex(Boolean)), Infinity);
  const extent = ({ cells }: CsvRow): number => cells.findLastIndex(Boolean) + 1;
  const right = header ? extent(header) : rows.reduce((most, row) => Math.max(most, extent(row)), 0);
  if (right > MOST_COLUMNS || right * rows.length > MOST_CELLS) {
    throw table.fault(
      shaped[0]!.line,
      `the table is over the limit of ${MOST_COLUMNS} columns or ${MOST_CELLS / 1e6} million cells`,
    );
  }
  for (const row of shaped) {
    if (header ? extent(row) > right : row.cells.length !== rows[0]!.cells.length) {
      const other = header ? "more cells than the header" : `not as many cells as line ${rows[0]!.line}`;
      throw table.fault(row.line, `this row has ${other}; put a value that holds "${separator}" in quotes`);
    }
    if (left > 0 || row.cells.length !== right) {
      row.cells = Array.from({ length: right - left }, (_, column) => row.cells[left + column] ?? "");
    }
  }
  return table;
}
