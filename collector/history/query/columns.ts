import { csvText } from "../../../shared/csv-text.ts";
import type { Labels } from "../../../shared/node.ts";
import type { QuerySeries } from "./answer-schema.ts";

type Head = Omit<QuerySeries, "points">;

/** The columns that tell an answer's series apart, in a table or in CSV: a name, and how to read it. */
export function namingColumns(heads: readonly Head[]): [name: string, read: (head: Head) => string][] {
  const namesOf = ({ node, params, group }: Head): Labels => group ?? { node, ...params };
  const keys = new Set(heads.flatMap((head) => Object.keys(namesOf(head))));
  return [...keys].map((key) => [key.replace(/^label:/, ""), (head) => namesOf(head)[key] ?? ""]);
}

/** The lines of a CSV file, each with its end. */
export function* csvLines(
  answer: readonly (Head & { points: Iterable<readonly (number | string)[]> })[],
  bands: boolean,
): Generator<string> {
  const columns = namingColumns(answer);
  yield `${[...columns.map(([name]) => csvText(name)), "time", "value", ...(bands ? ["min", "max"] : [])].join()}\n`;
  for (const series of answer) {
    const names = columns.map(([, read]) => `${csvText(read(series))},`).join("");
    for (const [time, ...values] of series.points) {
      const cells = values.map((value) => (typeof value === "string" ? csvText(value) : value));
      yield `${names}${new Date(time!).toISOString()},${cells.join()}\n`;
    }
  }
}
