import { printable } from "../shared/printable.ts";

export type Cell = string | number | boolean | null | undefined;

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value)}\n`);
}

export function printLine(text: string): void {
  process.stdout.write(`${printable(text)}\n`);
}

/** Prints aligned columns, or the sentence `whenEmpty` if there are no rows. */
export function printTable<Row>(
  rows: readonly Row[],
  columns: Record<string, (row: Row) => Cell>,
  whenEmpty: string,
): void {
  if (rows.length === 0) return printLine(whenEmpty);
  const readers = Object.values(columns);
  const lines = [
    Object.keys(columns),
    ...rows.map((row) => readers.map((read) => printable(String(read(row) ?? "-")))),
  ];
  const widths = readers.map((_, index) => lines.reduce((widest, cells) => Math.max(widest, cells[index]!.length), 0));
  const aligned = lines.map((cells) =>
    cells
      .map((cell, index) => cell.padEnd(widths[index]!))
      .join("  ")
      .trimEnd(),
  );
  process.stdout.write(`${aligned.join("\n")}\n`);
}
