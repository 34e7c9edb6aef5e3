import type { Command } from "commander";
import type { CsvTable } from "../../shared/csv-table.ts";
import { readCsv } from "../../shared/csv.ts";
import { forecast } from "../../shared/forecast.ts";
import { isNumber } from "../../shared/number-text.ts";
import { Refusal } from "../../shared/refusal.ts";
import { suggest } from "../../shared/suggest.ts";
import { readTime, type DateOrder } from "../../shared/time-text.ts";
import { withExamples } from "../examples.ts";
import { printJson, printLine } from "../output.ts";

/** Whether the first column has times that only fall. Dates such as 01/02/2027 must do so whichever way they are read. */
function isNewestFirst({ rows }: CsvTable): boolean {
  if (rows[0]!.cells.length < 2) return false;
  const timeAt = (row: number, order: DateOrder): number => readTime(rows.at(row)!.cells[0]!, order) ?? NaN;
  const orders = (["day-first", "month-first"] as const).filter((order) => timeAt(0, order) + timeAt(-1, order) >= 0);
  const falls = (order: DateOrder): boolean =>
    timeAt(0, order) > timeAt(-1, order) &&
    rows.every((_, row) => row === 0 || !(timeAt(row, order) > timeAt(row - 1, order)));
  return orders.length > 0 && orders.every(falls);
}

function columnOf(table: CsvTable, name: string | undefined): number {
  const names = table.header?.cells ?? [];
  if (name !== undefined) {
    const column = names.findIndex((each) => each.toLowerCase() === name.toLowerCase());
    if (column < 0) throw new Refusal(`${table.file}: no column is named "${name}"${suggest(name, names)}`);
    return column;
  }
  const last = (table.rows[0]?.cells.length ?? 0) - 1;
  if (names.length > 1 && table.rows.length > 0 && !table.rows.some(({ cells }) => isNumber(cells[last]!))) {
    const cause = `the last column, "${names[last]}", has no numbers; name the right one with --column`;
    throw table.fault(table.header!.line, cause);
  }
  return last;
}

const rounded = (number: number): number => Number(number.toPrecision(6));

export function define(command: Command): void {
  withExamples(command, { "The next value of one column": "wakeherd forecast load.csv --column load" });
  command
    .argument("<file>", "one number a line, or a CSV file whose last column has them")
    .option("--column <name>", "read this column and not the last")
    .option("--json", "print JSON")
    .action((file: string, options: { column?: string; json?: boolean }) => {
      const table = readCsv(file);
      const values = table.numbers(columnOf(table, options.column)).filter((value) => value !== undefined);
      const result = forecast(values.length > 1 && isNewestFirst(table) ? values.reverse() : values);
      if (!result) throw new Refusal(`${file}: there is no number in it; write one a line, or in the last column`);
      if (!Number.isFinite(result.mse))
        throw new Refusal(`${file}: its numbers are too large to square; scale them down`);
      if (options.json) return printJson(result);
      printLine(`Forecast            ${rounded(result.forecast)}`);
      printLine(`Smoothing (alpha)   ${Number(result.alpha.toPrecision(4))}`);
      printLine(`Mean squared error  ${rounded(result.mse)}`);
      printLine(`Values              ${values.length}`);
    });
}
