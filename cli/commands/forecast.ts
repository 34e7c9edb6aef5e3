import type { Command } from "commander";
import type { CsvTable } from "../../shared/csv-table.ts";
import { readCsv } from "../../shared/csv.ts";
import { forecast } from "../../shared/forecast.ts";
import { Refusal } from "../../shared/refusal.ts";
import { readTime } from "../../shared/time-text.ts";
import { printJson, printLine } from "../output.ts";

/** Whether the first column has times that only fall. Dates such as 01/02/2027 must do so whichever way they are read. */
function isNewestFirst({ rows }: CsvTable): boolean {
  if (rows[0]!.cells.length < 2) return false;
  const readings = (["day-first", "month-first"] as const)
    .map((order) => rows.map(({ cells }) => readTime(cells[0]!, order) ?? NaN))
    .filter((times) => !times.includes(NaN));
  const falls = (times: number[]): boolean =>
    times[0]! > times.at(-1)! && times.every((time, row) => time <= (times[row - 1] ?? time));
  return readings.length > 0 && readings.every(falls);
}

const rounded = (number: number): number => Number(number.toPrecision(6));

export function define(command: Command): void {
  command
    .argument("<file>", "one number a line, or a CSV file whose last column has them")
    .option("--json", "print JSON")
    .action((file: string, options: { json?: boolean }) => {
      const table = readCsv(file);
      const column = (table.rows[0]?.cells.length ?? 0) - 1;
      const values = table.numbers(column).filter((value) => value !== undefined);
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
