import { DatabaseSync, type DatabaseSyncInstance, type StatementSyncInstance } from "@photostructure/sqlite";
import type { Log } from "../../shared/log.ts";
import { messageOf, Refusal } from "../../shared/refusal.ts";

export type SqlValue = string | number | null | Uint8Array;

const FLUSH_DELAY_MS = 200;
const RETRY_DELAY_MS = 1000;
/** SQLite's primary codes for busy, locked, out of memory, read-only, I/O error, full and cannot open. */
const PASSING_FAULTS = new Set([5, 6, 7, 8, 10, 13, 14]);

function isPassing(error: unknown): boolean {
  const { errcode } = error as { errcode?: number };
  return errcode !== undefined && PASSING_FAULTS.has(errcode & 0xff);
}

/** The collector's SQLite file. A full or failing disk makes writes report failure or wait; it never throws. */
export class Database {
  readonly #sqlite: DatabaseSyncInstance;
  readonly #log: Log;
  readonly #statements = new Map<string, StatementSyncInstance>();
  readonly #waiting = new Map<string, () => void>();
  #timer: NodeJS.Timeout | undefined;
  /** Why the last write failed, until one succeeds. */
  fault: string | undefined;

  constructor(path: string, log: Log) {
    this.#log = log;
    this.#sqlite = new DatabaseSync(path);
    // FULL makes a commit survive a power cut, which is what an acknowledgement to an agent promises.
    this.#sqlite.exec(`
      PRAGMA auto_vacuum = INCREMENTAL;
      PRAGMA journal_mode = WAL;
      PRAGMA synchronous = FULL;
      PRAGMA cache_size = -16384;
      PRAGMA journal_size_limit = 16777216;
      CREATE TABLE IF NOT EXISTS formats (subject TEXT PRIMARY KEY, version INTEGER NOT NULL) STRICT;
    `);
  }

  /** Brings one subject's tables up to date. Its version is the number of steps; a released step is never edited. */
  migrate(subject: string, steps: readonly string[]): void {
    const version =
      this.get<{ version: number }>("SELECT version FROM formats WHERE subject = ?", subject)?.version ?? 0;
    if (version > steps.length) {
      throw new Refusal(
        `the database holds ${subject} in format ${version}, but this Wakeherd reads up to ${steps.length}; upgrade it`,
      );
    }
    if (version === steps.length) return;
    const written = this.write(() => {
      for (const step of steps.slice(version)) this.#sqlite.exec(step);
      this.run("INSERT OR REPLACE INTO formats VALUES (?, ?)", subject, steps.length);
    });
    if (!written) throw new Refusal(`cannot set up the database: ${this.fault}`);
  }

  all<Row>(sql: string, ...values: SqlValue[]): Row[] {
    return this.#statement(sql).all(...values) as Row[];
  }

  get<Row>(sql: string, ...values: SqlValue[]): Row | undefined {
    return this.#statement(sql).get(...values) as Row | undefined;
  }

  /** Runs a statement inside `write` or `writeSoon`. */
  run(sql: string, ...values: SqlValue[]): { changes: number; id: number } {
    const { changes, lastInsertRowid } = this.#statement(sql).run(...values);
    return { changes: Number(changes), id: Number(lastInsertRowid) };
  }

  /** Commits `changes` now, after all that was waiting, and says whether they are on disk. It does not nest. */
  write(changes: () => void): boolean {
    const written = this.#transact(() => {
      for (const waiting of this.#waiting.values()) waiting();
      changes();
    });
    if (!written) return false;
    this.#waiting.clear();
    if (this.fault) this.#log.info("the database can be written again");
    this.fault = undefined;
    return true;
  }

  /**
   * Commits housekeeping without waiting for the disk. A power cut may undo it, but only whole, and not after a later
   * `write`.
   */
  writeLightly(changes: () => void): boolean {
    this.#sqlite.exec("PRAGMA synchronous = NORMAL");
    try {
      return this.#transact(changes);
    } finally {
      this.#sqlite.exec("PRAGMA synchronous = FULL");
    }
  }

  /** `write` for what an operator asked for, who is told if it could not be stored. */
  writeOrRefuse(changes: () => void): void {
    if (!this.write(changes)) throw new Refusal(`the collector cannot write to its database: ${this.fault}`);
  }

  /** Commits `changes` within moments, or as soon as the disk allows. A later call with the same key replaces it. */
  writeSoon(key: string, changes: () => void): void {
    this.#waiting.set(key, changes);
    this.#timer ??= setTimeout(() => this.#flushOnTimer(), FLUSH_DELAY_MS).unref();
  }

  flush(): boolean {
    return this.#waiting.size === 0 || this.write(() => {});
  }

  close(): void {
    clearTimeout(this.#timer);
    // So that a copy of the one file is whole. With a failing disk the log stays beside it, and is read at the next start.
    if (this.flush() && !this.fault) this.#sqlite.exec("PRAGMA wal_checkpoint(TRUNCATE)");
    this.#sqlite.close();
  }

  #transact(changes: () => void): boolean {
    try {
      this.#sqlite.exec("BEGIN IMMEDIATE");
      changes();
      this.#sqlite.exec("COMMIT");
      return true;
    } catch (error) {
      if (this.#sqlite.isTransaction) this.#sqlite.exec("ROLLBACK");
      if (!isPassing(error)) throw error;
      if (!this.fault) this.#log.error(`cannot write to the database (${messageOf(error)}); monitoring goes on`);
      this.fault = messageOf(error);
      return false;
    }
  }

  #flushOnTimer(): void {
    this.#timer = this.flush() ? undefined : setTimeout(() => this.#flushOnTimer(), RETRY_DELAY_MS).unref();
  }

  #statement(sql: string): StatementSyncInstance {
    let statement = this.#statements.get(sql);
    if (!statement) this.#statements.set(sql, (statement = this.#sqlite.prepare(sql)));
    return statement;
  }
}
