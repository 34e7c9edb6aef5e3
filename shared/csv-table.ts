import { isMissing, isNumber, readNumber, type DecimalMark } from "./number-text.ts";
import { messageOf, Refusal } from "./refusal.ts";
import { parseTime, readTime, type DateOrder } from "./time-text.ts";

export interface CsvRow {
  /** In the file, from 1. */
  line: number;
  /** Trimmed, and one for each column. */
  cells: string[];
}

/** The first row that can be read in only one of two ways settles the way for all. */
function settle<Way>(cells: Iterable<string>, ways: [Way, Way], read: (cell: string, way: Way) => unknown) {
  for (const cell of cells) {
    const [only, other] = ways.filter((way) => read(cell, way) !== undefined);
    if (only !== undefined && other === undefined) return only;
  }
  return undefined;
}

/** A CSV file's rows. Columns are read whole, since one cell such as 1,234 or 01/02/2027 cannot say what it means. */
export class CsvTable {
  readonly file: string;
  /** `undefined` if the file has none. */
  readonly header: CsvRow | undefined;
  readonly rows: readonly CsvRow[];
  readonly #separator: string;

  constructor(file: string, separator: string, header: CsvRow | undefined, rows: readonly CsvRow[]) {
    this.file = file;
    this.#separator = separator;
    this.header = header;
    this.rows = rows;
  }

  /** A refusal that names the file and the line, for the caller to throw. */
  fault(line: number, cause: string): Refusal {
    return new Refusal(`${this.file}:${line}: ${cause}`);
  }

  /** One for each row; `undefined` is an empty cell, or one such as `N/A`. */
  numbers(column: number): (number | undefined)[] {
    const marks: [DecimalMark, DecimalMark] = [".", ","];
    const cells = this.#column(column);
    const hasMark = (cell: string): boolean => /[.,]/.test(cell) && isNumber(cell);
    const mark =
      settle(cells, marks, readNumber) ??
      (cells.some(hasMark) ? settle(this.#allCells(), marks, readNumber) : undefined);
    return this.rows.map(({ line }, row) => {
      const cell = cells[row]!;
      if (isMissing(cell)) return undefined;
      // Only where semicolons part the cells is 1.234 likely to be a thousand and more.
      if (!mark && hasMark(cell) && (cell.includes(",") || this.#separator === ";")) {
        throw this.fault(line, `"${cell}" could have decimals or thousands; write 1234 or 1.2340, without separators`);
      }
      const number = readNumber(cell, mark ?? ".");
      if (number !== undefined) return number;
      const mixed = marks.some((other) => readNumber(cell, other) !== undefined);
      const cause = mixed
        ? `does not have "${mark}" as its decimal mark, as other rows do; use one mark throughout`
        : "is not a number; correct it, or leave the cell empty for a missing reading";
      throw this.fault(line, `"${cell.slice(0, 60)}" ${cause}`);
    });
  }

  /** Unix ms for each row, in UTC where a cell has no offset. */
  times(column: number): number[] {
    const order = settle<DateOrder>(this.#column(column), ["day-first", "month-first"], readTime);
    return this.rows.map(({ line, cells }) => {
      try {
        return parseTime(cells[column]!, order);
      } catch (error) {
        throw this.fault(line, messageOf(error));
      }
    });
  }

  #column(column: number): string[] {
    return this.rows.map(({ cells }) => cells[column]!);
  }

  *#allCells(): Generator<string> {
    for (const { cells } of this.rows) yield* cells;
  }
}
