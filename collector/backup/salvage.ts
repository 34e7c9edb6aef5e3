import { DatabaseSync, type DatabaseSyncInstance } from "@photostructure/sqlite";
import { Refusal } from "../../shared/refusal.ts";
import { isDamage, type SqlValue } from "../storage/database.ts";

/** Without all their rows there is no fleet, or what is left could be misread. */
const VITAL_TABLES = ["formats", "authority", "history_shelves", "sqlite_sequence"];

const SQLITE_CONSTRAINT = 19;
const ROWID: Column = { name: "rowid", type: "INTEGER", pk: 1 };

type Row = Record<string, SqlValue>;
type Column = { name: string; type: string; pk: number };

/** Hands over a query's rows up to any damage, and says whether it met none. */
function readRows(source: DatabaseSyncInstance, sql: string, values: number[], take: (row: Row) => void): boolean {
  try {
    for (const row of source.prepare(sql).iterate(...values)) take(row as Row);
    return true;
  } catch (error) {
    if (isDamage(error)) return false;
    throw error;
  }
}

/** Places strictly between two keys: close to either, where damage most likely ends, and close to 0, where ids begin. */
function* placesBetween(low: number, high: number): Generator<number> {
  for (let leap = 1; leap < high - low; leap *= 2) {
    yield* [low + leap, high - leap, leap, -leap].filter((place) => place > low && place < high);
  }
}

/**
 * Says whether all of the table was read. Damage ends a scan, so a range is read from both its ends, and what lies
 * between is split at any row that can still be reached. A table that is ordered by text is never split.
 */
function copyTable(source: DatabaseSyncInstance, copy: DatabaseSyncInstance, table: string): boolean {
  const columns = source.prepare("SELECT name, type, pk FROM pragma_table_info(?)").all(table) as Column[];
  const hasRowid = !source.prepare("SELECT 1 FROM pragma_table_list(?) WHERE wr").get(table);
  const order = hasRowid ? [ROWID] : columns.filter(({ pk }) => pk).sort((a, b) => a.pk - b.pk);
  const names = [...(hasRowid ? [ROWID] : []), ...columns].map(({ name }) => name);
  const list = names.map((name) => `"${name}"`).join();
  const insert = copy.prepare(`INSERT OR IGNORE INTO "${table}" (${list}) VALUES (${names.map(() => "?").join()})`);
  const key = order[0]!.name;
  const select = `SELECT ${names.map((name) => `"${name}" AS "${name}"`).join()} FROM "${table}" NOT INDEXED`;
  const backwards = `ORDER BY ${order.map(({ name }) => `"${name}" DESC`).join()}`;
  let isWhole = true;
  const store = (row: Row): void => {
    try {
      insert.run(...names.map((name) => row[name]!));
    } catch (error) {
      // Damage within a page can change a value's type.
      if (((error as { errcode: number }).errcode & 0xff) !== SQLITE_CONSTRAINT) throw error;
      isWhole = false;
    }
  };
  if (readRows(source, select, [], store)) return isWhole;
  readRows(source, `${select} ${backwards}`, [], store);

  const within = `${select} WHERE "${key}" BETWEEN ? AND ?`;
  const ranges: [low: number, high: number][] = [[-Number.MAX_SAFE_INTEGER, Number.MAX_SAFE_INTEGER]];
  for (let range; order[0]!.type === "INTEGER" && (range = ranges.pop());) {
    let [low, high] = range;
    const storeAndTell = (row: Row): number => (store(row), Number(row[key]));
    if (readRows(source, within, range, (row) => (low = Math.max(low, storeAndTell(row))))) continue;
    readRows(source, `${within} ${backwards}`, range, (row) => (high = Math.min(high, storeAndTell(row))));
    for (const place of placesBetween(low, high)) {
      let found = NaN;
      readRows(source, `${within} LIMIT 1`, [place, high - 1], (row) => (found = Number(row[key])));
      if (!(found > low && found < high)) continue;
      ranges.push([low, found], [found, high]);
      break;
    }
  }
  return false;
}

/** Copies every row that can be read into the empty file `target`, and names the tables that have lost some. */
export function salvage(source: DatabaseSyncInstance, target: string): string[] {
  const copy = new DatabaseSync(target);
  try {
    source.exec("BEGIN");
    const schema: Row[] = [];
    const refuse = (part: string): Refusal =>
      new Refusal(`the damage is in ${part}, without which the rest is of no use; restore an earlier backup`);
    const sql = "SELECT type, name, sql FROM sqlite_schema WHERE sql IS NOT NULL AND name NOT LIKE 'sqlite_%'";
    if (!readRows(source, sql, [], (row) => schema.push(row))) throw refuse("the database's list of tables");
    copy.exec("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = MEMORY; BEGIN");
    for (const row of schema) copy.exec(row.sql as string);
    const tables = schema.filter(({ type }) => type === "table").map(({ name }) => name as string);
    // The highest ids that were ever given come first, so that those of lost rows are not given again.
    if (copy.prepare("SELECT 1 FROM sqlite_schema WHERE name = 'sqlite_sequence'").get()) {
      tables.unshift("sqlite_sequence");
    }
    const lossIn = tables.filter((table) => !copyTable(source, copy, table));
    const vital = lossIn.find((table) => VITAL_TABLES.includes(table));
    if (vital) throw refuse(`the table ${vital}`);
    // These ids are given again, and a chunk that kept its own would then show another's readings.
    if (lossIn.includes("history_passing")) {
      copy.exec("DELETE FROM history_chunks WHERE id < 0 AND -id NOT IN (SELECT id FROM history_passing)");
      if (!lossIn.includes("history_chunks")) lossIn.push("history_chunks");
    }
    copy.exec("COMMIT");
    return lossIn;
  } finally {
    copy.close();
  }
}
