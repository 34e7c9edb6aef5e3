import { readCsv } from "../../shared/csv.ts";
import { suggest } from "../../shared/suggest.ts";

/** A deployment's total demand in cores from a time (Unix ms) on. `undefined` is a missing reading. */
export interface LoadStep {
  time: number;
  cores: number | undefined;
}

/** Reads a CSV of a time column and a column for each deployment, and gives each one's steps in order of time. */
export function readLoadFile(file: string, deployments: readonly string[]): Map<string, LoadStep[]> {
  const table = readCsv(file);
  const { header, rows } = table;
  if (!header || header.cells.length < 2 || rows.length === 0) {
    const example = ["time", ...deployments.slice(0, 3)].join(",");
    throw table.fault(header?.line ?? 1, `it needs a header such as "${example}", and under it times and cores`);
  }
  const names = header.cells.map((title) => {
    const bare = title.replace(/\s*[([]cores[)\]]$/i, "").toLowerCase();
    return deployments.find((each) => each === title) ?? deployments.find((each) => each.toLowerCase() === bare);
  });
  const timeColumn = Math.max(0, names.indexOf(undefined));
  const times = table.times(timeColumn);
  const order = times.map((_, row) => row).sort((a, b) => times[a]! - times[b]!);
  const loads = new Map<string, LoadStep[]>();
  header.cells.forEach((title, column) => {
    if (column === timeColumn || (title === "" && rows.every(({ cells }) => cells[column] === ""))) return;
    const name = names[column];
    if (name === undefined) {
      throw table.fault(header.line, `the config has no deployment "${title}"${suggest(title, [...deployments])}`);
    }
    if (loads.has(name)) throw table.fault(header.line, `${name} has two columns; remove one`);
    const values = table.numbers(column);
    const steps = order.map((row, at) => {
      const [time, cores, { line, cells }, before] = [times[row]!, values[row], rows[row]!, order[at - 1] ?? row];
      if ((cores ?? 0) < 0 || cells[column]!.endsWith("%")) {
        throw table.fault(line, `"${cells[column]}" is no demand; write a number of cores, such as 0.12`);
      }
      if (times[before] === time && values[before] !== cores) {
        throw table.fault(
          line,
          `line ${rows[before]!.line} gives ${name} another demand for the same time; remove one`,
        );
      }
      return { time, cores };
    });
    loads.set(name, steps);
  });
  return loads;
}
