import type { CsvTable } from "../../shared/csv-table.ts";
import type { FactValue } from "../../shared/facts/fact.ts";
import { isMissing } from "../../shared/number-text.ts";
import { messageOf } from "../../shared/refusal.ts";
import { ruleFacts } from "../../shared/rules/facts.ts";
import { Replay, type Transition } from "../../shared/rules/replay.ts";
import { EVERY_INSTANCE, nodeInputsOf, type Rule } from "../../shared/rules/rule.ts";
import { likelyWord } from "../../shared/suggest.ts";
import { bindGiven, expectedOf, GivenNode, keyOf, parseGivenFact, type GivenFact } from "./given.ts";

const TRUTHS = new Map(Object.entries({ true: true, yes: true, 1: true, false: false, no: false, 0: false }));

interface Column extends GivenFact {
  values: (FactValue | undefined)[];
}

function factsReadBy(rule: Rule): string[] {
  return nodeInputsOf(rule).map((input) => (input.kind === "probe" ? input.reads : input.fact));
}

function valuesOf(table: CsvTable, column: number, name: string): Column["values"] {
  const fact = ruleFacts.get(name)!;
  if (fact.type === "number") return table.numbers(column);
  return table.rows.map(({ line, cells }) => {
    const word = cells[column]!.toLowerCase();
    const value = fact.values ? fact.values.find((each) => each === word) : TRUTHS.get(word);
    if (value !== undefined || isMissing(word)) return value;
    throw table.fault(line, `${name} is ${expectedOf(fact)}, not "${cells[column]!.slice(0, 60)}"`);
  });
}

/** The columns that the rules read. Others are passed over, unless they look like slips for one that is wanted. */
function columnsOf(table: CsvTable, wanted: ReadonlySet<string>): Column[] {
  const { header } = table;
  const example = `a first row such as "time,${[...wanted].slice(0, 3).join()}"`;
  if (!header) throw table.fault(table.rows[0]?.line ?? 1, `the columns have no names; add ${example}`);
  const given = new Map<string, GivenFact & { column: number }>();
  const strangers: { title: string; cause: string }[] = [];
  for (const [column, title] of header.cells.entries()) {
    if (column === 0) continue;
    // Exports of one series call it "value", which leaves no doubt if the rules read one fact.
    const isOnlyFact = header.cells.length === 2 && wanted.size === 1 && title.toLowerCase() === "value";
    let fact: GivenFact;
    try {
      fact = parseGivenFact(isOnlyFact ? [...wanted][0]! : title);
    } catch (error) {
      strangers.push({ title, cause: messageOf(error) });
      continue;
    }
    if (given.has(keyOf(fact))) throw table.fault(header.line, `two columns are named "${title}"; keep one`);
    if (wanted.has(fact.fact)) given.set(keyOf(fact), { ...fact, column });
  }
  const lacking = [...wanted].filter((name) => ![...given.values()].some(({ fact }) => fact === name));
  const slip = strangers.find(({ title }) =>
    likelyWord(title.split(/[[({]/)[0]!, title.includes(".") ? wanted : lacking),
  );
  if (slip) throw table.fault(header.line, `column "${slip.title}": ${slip.cause}`);
  if (given.size === 0) throw table.fault(header.line, `no column is a fact that the rules read; use ${example}`);
  return Array.from(given.values(), (each) => ({ ...each, values: valuesOf(table, each.column, each.fact) }));
}

/** A column that names no instance stands for those that the rule names. */
function columnsFor(rule: Rule, columns: readonly Column[]): Column[] {
  const inputs = nodeInputsOf(rule).filter((input) => input.kind === "probe");
  return columns.flatMap((column) => {
    if (column.instance !== undefined) return column;
    const named = inputs
      .filter(({ reads, instance }) => reads === column.fact && instance && instance !== EVERY_INSTANCE)
      .map(({ instance }) => ({ ...column, instance }));
    return named.length === 0 ? column : named.filter((each) => !columns.some((other) => keyOf(other) === keyOf(each)));
  });
}

/** The rows in order of time, each with the time since the one before. A list that runs backwards is turned round. */
function timeline(table: CsvTable): { row: number; time: number; elapsedMs: number }[] {
  const rows = table.times(0).map((time, row) => ({ row, time, elapsedMs: 0 }));
  if (rows.length > 1 && rows[0]!.time > rows.at(-1)!.time) rows.reverse();
  for (const [index, each] of rows.entries()) {
    const [earlier = each, later = each] = index === 0 ? [each, rows[1]] : [rows[index - 1], each];
    each.elapsedMs = Math.max(1, later.time - earlier.time);
    if (later.time >= earlier.time) continue;
    const { line, cells } = table.rows[later.row]!;
    throw table.fault(line, `${cells[0]} is out of order; sort the rows by time, and give local times their offset`);
  }
  return rows;
}

/** What the rules make of one node's facts over time, and the facts that they read but the table lacks. */
export async function replayCsv(
  rules: readonly Rule[],
  table: CsvTable,
): Promise<{ transitions: Transition[]; lacking: string[] }> {
  const wanted = new Set(rules.flatMap(factsReadBy));
  const all = columnsOf(table, wanted);
  const rows = timeline(table);
  // Rows are consecutive samples however far apart they are, so none may go stale before the next.
  const periodMs = rows.reduce((longest, { elapsedMs }) => Math.max(longest, elapsedMs), 1);
  const transitions: Transition[][] = [];
  for (const rule of rules.toSorted((a, b) => b.priority - a.priority)) {
    const read = new Set(factsReadBy(rule));
    const columns = columnsFor(rule, all).filter(({ fact }) => read.has(fact));
    const given = new GivenNode({ id: 1, name: "node" }, columns, periodMs);
    const replay = new Replay([rule], rows[0]?.time ?? 0, { selects: () => true, bind: bindGiven });
    for (const { row, time, elapsedMs } of columns.length > 0 ? rows : []) {
      for (const column of columns) given.set(column, column.values[row]);
      await replay.at(time, (evaluator) => {
        given.play(evaluator, time, elapsedMs);
        evaluator.tick(time);
      });
    }
    transitions.push(replay.transitions.filter(({ state }) => state !== "withdrawn"));
  }
  const lacking = [...wanted].filter((name) => !all.some(({ fact }) => fact === name));
  return { transitions: transitions.flat().sort((a, b) => a.time - b.time), lacking };
}
