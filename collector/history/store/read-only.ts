import { DatabaseSync, type StatementSyncInstance } from "@photostructure/sqlite";
import type { Database, SqlValue } from "../../storage/database.ts";

export type Statements = Pick<Database, "all" | "get" | "run">;

/** A second connection to the collector's database, which cannot write and never makes the first one wait. */
export function openReadOnly(path: string): Statements & { close(): void } {
  const sqlite = new DatabaseSync(path, { readOnly: true });
  const prepared = new Map<string, StatementSyncInstance>();
  const statement = (sql: string): StatementSyncInstance =>
    prepared.get(sql) ?? prepared.set(sql, sqlite.prepare(sql)).get(sql)!;
  return {
    all: <Row>(sql: string, ...values: SqlValue[]) => statement(sql).all(...values) as Row[],
    get: <Row>(sql: string, ...values: SqlValue[]) => statement(sql).get(...values) as Row | undefined,
    run: (sql, ...values) => ({ changes: Number(statement(sql).run(...values).changes), id: 0 }),
    close: () => sqlite.close(),
  };
}
