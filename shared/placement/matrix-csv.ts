import { CsvTable, type CsvRow } from "../csv-table.ts";
import { readTableFile } from "../csv.ts";
import { isMissing, isNumber } from "../number-text.ts";
import { Refusal } from "../refusal.ts";
import { checkTable, numberedLines } from "../text-size.ts";
import { graphOf, type Graph } from "./graph.ts";

const MOST_NAMES = 3000;
const SEPARATORS = ["\t", ";", "|", ","];
/** The header is looked for in this many rows. */
const HEAD_ROWS = 20;
const NO_EDGE = /^(\+?inf(inity)?|∞|x|timeout|unreachable)$/i;
const SUMMARY = /^(totals?|sum|average|mean|min|max):?$/i;
const SHAPE = "write a square matrix in ms, with the hosts' names in its first row and its first column";

const keyOf = (name: string): string => name.toLowerCase();
const bare = (cell: string): string => (cell.startsWith('"') ? cell.slice(1, -1) : cell).trim();

/** A matrix has a million cells and none holds a line break, which lets this be ten times as fast as a CSV parser. */
function cellsOf(line: string, separator: string): string[] {
  if (!line.includes('"')) return line.split(separator);
  const cell = new RegExp(`(?<=^|[${separator}])(?: *"[^"]*" *|[^${separator}]*)(?=[${separator}]|$)`, "g");
  return line.match(cell)!.map((each) => bare(each.trim()));
}

function readLines(file: string): { line: number; text: string }[] {
  const bytes = readTableFile(file, "leave out some hosts");
  checkTable(file, bytes);
  const lines = [];
  for (const each of numberedLines(new TextDecoder().decode(bytes))) {
    if (/[^\s,;|"]/.test(each.text) && !/^#( |[^,;|\t]*$)/.test(each.text)) lines.push(each);
    // The header may be repeated above every row.
    if (lines.length > HEAD_ROWS + 2 * MOST_NAMES) break;
  }
  return lines;
}

/** The header is the first row that names the host with which a row below it begins. */
function findHeader(
  file: string,
  lines: ReturnType<typeof readLines>,
): { at: number; separator: string; left: number } {
  for (let at = 0; at < Math.min(HEAD_ROWS, lines.length - 1); at++) {
    for (const separator of SEPARATORS) {
      const [header, ...below] = lines.slice(at, at + 3).map(({ text }) => cellsOf(text, separator).map(bare));
      const names = new Set(header!.map(keyOf));
      for (const cells of below) {
        const left = cells.findIndex(Boolean);
        if (cells.length > left + 1 && names.has(keyOf(cells[left] ?? "")) && cells[left] !== header![left]) {
          return { at, separator, left };
        }
        // R writes no cell above the names.
        if (cells.length === header!.length + 1 && names.has(keyOf(cells[0]!))) return { at, separator, left };
      }
    }
  }
  throw new Refusal(`${file}: no row names the hosts that begin the rows below it; ${SHAPE}`);
}

/** A cell without a latency gives `Infinity`. */
function numbersIn(file: string, separator: string, rows: readonly CsvRow[]): Float64Array[] {
  // Number() would also take 0x10, 0o7 and 0b1.
  const plain = (cell: string): number =>
    /0[box]/i.test(cell) ? NaN : Number(cell) || (cell.trim() === "" ? Infinity : Number(cell));
  const quick = rows.map(({ cells }) => new Float64Array(cells.map(plain)));
  if (separator !== ";" && !quick.some((row) => row.includes(NaN))) return quick;

  // Which decimal mark the file has is settled over all of its cells, as if they were one column.
  const distinct = new Map<string, CsvRow>();
  for (const { line, cells } of rows) {
    for (const cell of cells) {
      if (distinct.has(cell)) continue;
      const text = cell.trim().replace(/(?<=\d)\s*ms$/i, "");
      distinct.set(cell, { line, cells: [NO_EDGE.test(text) ? "" : text] });
    }
  }
  const numbers = new CsvTable(file, separator, undefined, [...distinct.values()]).numbers(0);
  const read = new Map([...distinct.keys()].map((cell, index) => [cell, numbers[index] ?? Infinity]));
  return rows.map(({ cells }) => new Float64Array(cells.map((cell) => read.get(cell)!)));
}

/** The hosts in the order of the columns, each with the cells of its row. */
function readSquare(file: string): { names: string[]; rows: CsvRow[]; separator: string } {
  const fault = (line: number, cause: string): Refusal => new Refusal(`${file}:${line}: ${cause}`);
  const lines = readLines(file);
  const { at, separator, left } = findHeader(file, lines);
  const header = lines[at]!;
  const body = lines.slice(at + 1).filter(({ text }) => text !== header.text);
  if (body.length > MOST_NAMES || lines.length > HEAD_ROWS + 2 * MOST_NAMES)
    throw fault(header.line, `there are over ${MOST_NAMES} hosts; leave out some`);
  const split = body.map(({ line, text }) => {
    const cells = cellsOf(text, separator);
    return { line, name: bare(cells[left] ?? ""), cells: cells.slice(left + 1) };
  });
  const labels = new Set(split.map(({ name }) => keyOf(name)));
  const [corner = "", ...rest] = cellsOf(header.text, separator).slice(left).map(bare);
  const titles = corner && labels.has(keyOf(corner)) ? [corner, ...rest] : rest;

  const places = new Map<string, number>();
  const columns: number[] = [];
  for (const [column, title] of titles.entries()) {
    if (title && labels.has(keyOf(title))) {
      if (places.has(keyOf(title))) throw fault(header.line, `two columns are named "${title}"; remove one`);
      places.set(keyOf(title), columns.push(column) - 1);
    } else if (!SUMMARY.test(title) && split.some(({ cells }) => isNumber(cells[column]?.trim() ?? ""))) {
      const cause = `no row begins with "${title.slice(0, 60)}", which heads a column`;
      throw fault(header.line, `${cause}; ${SHAPE}`);
    }
  }
  const rows: (CsvRow & { name: string })[] = [];
  for (const { line, name, cells } of split) {
    const place = places.get(keyOf(name));
    // A note, or a row of units.
    if (place === undefined && (SUMMARY.test(name) || !cells.some((cell) => isNumber(cell.trim())))) continue;
    if (place === undefined) throw fault(line, `no column is named "${name.slice(0, 60)}"; ${SHAPE}`);
    if (!/^[^\s#=]+$/.test(name)) throw fault(line, `"${name.slice(0, 60)}" cannot stand in a hostfile; rename it`);
    if (rows[place]) throw fault(line, `"${name}" has a row on line ${rows[place].line} already; remove one`);
    if (cells.slice(titles.length).some((cell) => cell.trim())) {
      throw fault(line, `this row has more cells than the header; put a value that holds "${separator}" in quotes`);
    }
    rows[place] = { line, name, cells: columns.map((column, other) => (other === place ? "" : (cells[column] ?? ""))) };
  }
  return { names: rows.map(({ name }) => name), rows, separator };
}

/** Of a pair's two directions the slower counts, and both must be given, unless the matrix has only one of its halves. */
export function readLatencies(file: string): { names: string[]; graph: Graph } {
  const { names, rows, separator } = readSquare(file);
  const numbers = numbersIn(file, separator, rows);
  for (const [place, row] of numbers.entries()) {
    const negative = row.find((ms) => ms < 0);
    if (negative === undefined) continue;
    const cause = `${negative} is no latency; leave the cell empty if the pair cannot connect`;
    throw new Refusal(`${file}:${rows[place]!.line}: ${cause}`);
  }
  const isBlank = (cell: string): boolean => isMissing(cell.trim());
  const lacksUpper = rows.every(({ cells }, row) => cells.slice(row + 1).every(isBlank));
  const lacksLower = rows.every(({ cells }, row) => cells.slice(0, row).every(isBlank));
  const cell = (row: number, column: number): number => numbers[row]![column]!;
  const graph = graphOf(new Float64Array(names.length), (one, other) => {
    if (lacksUpper !== lacksLower) return lacksUpper ? cell(other, one) : cell(one, other);
    return Math.max(cell(one, other), cell(other, one));
  });
  return { names, graph };
}
