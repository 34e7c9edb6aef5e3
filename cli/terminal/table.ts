import { printable } from "../../shared/printable.ts";
import { painted, toneOf, type Tone } from "./colour.ts";
import { shorten, widthOf, wrap } from "./width.ts";

export type Cell = string | number | boolean | null | undefined;
export type Columns<Row> = Record<string, (row: Row) => Cell>;

export interface Look {
  /** A terminal's width. Without one a row is one line, and every cell starts at its column's left edge. */
  width?: number;
  colour?: boolean;
  /** Shortens cells and leaves out the last columns, so that a row stays one line. */
  clip?: boolean;
}

/** The lines of the head, and of each row. */
export interface Table {
  head: string[];
  rows: string[][];
}

const GAP = "  ";
/** Narrower than this, wrapped text is harder to read than a list of fields. */
const LEAST_WIDTH = 20;
const TONED = new Set(["STATE", "LEVEL", "OUTCOME", "STATUS"]);
const AMOUNT = /^(-|-?\d[\d.,]*( ?[a-z%/]{1,5})?)$/i;

const totalOf = (widths: readonly number[]): number =>
  widths.reduce((sum, each) => sum + GAP.length + each, -GAP.length);

/** Takes from the widest columns until all fit, or none can give more. */
function squeezed(natural: readonly number[], width: number, least: number): number[] {
  let cap = Math.min(width, Math.max(...natural));
  const capped = (): number[] => natural.map((each) => Math.min(each, cap));
  while (cap > least && totalOf(capped()) > width) cap--;
  return capped();
}

function asFields(titles: readonly string[], cells: readonly string[], width: number): string[] {
  const indent = Math.max(...titles.map(widthOf)) + GAP.length;
  const lines = cells.flatMap((cell, at) =>
    wrap(cell, Math.max(1, width - indent)).map((line, number) => {
      const title = number === 0 ? titles[at]! : "";
      return title + " ".repeat(indent - widthOf(title)) + line;
    }),
  );
  return [...lines, ""];
}

/** Lays rows out in aligned columns. Whatever a cell holds stays text. */
export function layOut<Row>(rows: readonly Row[], columns: Columns<Row>, { width, colour, clip }: Look): Table {
  const titles = Object.keys(columns).map(printable);
  const readers = Object.values(columns);
  const body = rows.map((row) => readers.map((read) => printable(String(read(row) ?? "-"))));
  const natural = titles.map((title, at) =>
    body.reduce((most, cells) => Math.max(most, widthOf(cells[at]!)), widthOf(title)),
  );
  let widths = natural;
  if (width !== undefined) {
    let count = natural.length;
    const fit = (): number[] => squeezed(natural.slice(0, count), width, LEAST_WIDTH);
    while (clip && count > 1 && totalOf(fit()) > width) count--;
    widths = fit();
    if (totalOf(widths) > width) return { head: [], rows: body.map((cells) => asFields(titles, cells, width)) };
  }
  const isAmount = widths.map(
    (_, at) =>
      width !== undefined &&
      body.some((cells) => /\d/.test(cells[at]!)) &&
      body.every((cells) => AMOUNT.test(cells[at]!)),
  );

  const linesOf = (cells: readonly string[], toneAt: (at: number) => Tone | undefined): string[] => {
    const parts = widths.map((room, at) => {
      const cell = cells[at]!;
      return room === natural[at] || widthOf(cell) <= room ? [cell] : clip ? [shorten(cell, room)] : wrap(cell, room);
    });
    return Array.from({ length: Math.max(...parts.map(({ length }) => length)) }, (_, number) =>
      parts
        .map((lines, at) => {
          const text = lines[number] ?? "";
          const [shown, space] = [colour ? painted(text, toneAt(at)) : text, " ".repeat(widths[at]! - widthOf(text))];
          return isAmount[at] ? space + shown : shown + space;
        })
        .join(GAP)
        .trimEnd(),
    );
  };
  return {
    head: linesOf(titles, () => "bold"),
    rows: body.map((cells) => linesOf(cells, (at) => (TONED.has(titles[at]!) ? toneOf(cells[at]!) : undefined))),
  };
}
