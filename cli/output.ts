import { printable } from "../shared/printable.ts";
import { hasColour, painted } from "./terminal/colour.ts";
import { eraseProgress } from "./terminal/progress.ts";
import { layOut, type Columns, type Look } from "./terminal/table.ts";

export type { Cell } from "./terminal/table.ts";

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** JSON escapes only the C0 controls by itself, and a terminal obeys these too. */
const UNESCAPED = /[\u007f-\u009f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g;

export function jsonText(value: unknown): string {
  return JSON.stringify(value).replaceAll(UNESCAPED, (it) => `\\u${it.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function printJson(value: unknown): void {
  process.stdout.write(`${jsonText(value)}\n`);
}

export function printLine(text: string): void {
  process.stdout.write(`${printable(text)}\n`);
}

/** Many lines, or a part of one. A pipe or a file gets them as they are, and a terminal nothing that it would obey. */
export function printText(text: string): void {
  const { stdout } = process;
  stdout.write(stdout.isTTY ? text.replaceAll(/[^\t\r\n]+/g, printable) : text);
}

/** For what is no part of the result, and so must stay out of a pipe. */
export function printRemark(text: string): void {
  eraseProgress();
  process.stderr.write(`${printable(text)}\n`);
}

function look(): Look {
  const { stdout } = process;
  return { width: (stdout.isTTY && stdout.columns) || undefined, colour: hasColour(stdout) };
}

/** Prints aligned columns, or the sentence `whenEmpty` if there are no rows. A heading is printed above its first row. */
export function printTable<Row>(
  rows: readonly Row[],
  columns: Columns<Row>,
  whenEmpty: string,
  headingOf?: (row: Row) => string,
): void {
  if (rows.length === 0) return printLine(whenEmpty);
  const shape = look();
  const table = layOut(rows, columns, shape);
  const headings = rows.map((row) => headingOf?.(row));
  const lines = table.rows.flatMap((own, at) => {
    const heading = headings[at];
    if (heading === undefined || heading === headings[at - 1]) return own;
    return ["", painted(printable(heading), shape.colour ? "bold" : undefined), ...own];
  });
  process.stdout.write(`${[...table.head, ...lines].join("\n")}\n`);
}

/** Prints names beside their values, and leaves out those that have none. */
export function printFields(fields: readonly (readonly [name: string, value: string | undefined])[]): void {
  const known = fields.filter(([, value]) => value);
  const { rows } = layOut(known, { "": ([name]) => name, " ": ([, value]) => value }, look());
  process.stdout.write(`${rows.flat().join("\n")}\n`);
}
