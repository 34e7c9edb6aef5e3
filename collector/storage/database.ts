import { statfsSync } from "node:fs";
import { DatabaseSync, type DatabaseSyncInstance, type StatementSyncInstance } from "@photostructure/sqlite";
import type { Log } from "../../shared/log.ts";
import { messageOf, Refusal } from "../../shared/refusal.ts";

export type SqlValue = string | number | null | Uint8Array;

const FLUSH_DELAY_MS = 200;
/** So many waiting changes are committed without that delay, since more at once would hold up the event loop. */
const MOST_GATHERED = 1000;
const RETRY_DELAY_MS = 1000;
const ROOM_TO_SHARE_BYTES = 4_000_000;
/** SQLite's primary codes for busy, locked, out of memory, read-only, I/O error, full and cannot open. */
const PASSING_FAULTS = new Set([5, 6, 7, 8, 10, 13, 14]);
/** Those for a malformed file, and for one that is no database. */
const DAMAGE = new Set([11, 26]);
export const DAMAGE_REMEDY =
  "stop the collector, save what can be read with `wakeherd backup --salvage`, and restore that or an earlier backup";

/** The library's `all` and `iterate` give only SQLite's wording of a code. */
const CODES_BY_WORDING: Record<string, number> = {
  "disk I/O error": 10,
  "database disk image is malformed": 11,
  "database or disk is full": 13,
};

const primaryCode = (error: unknown): number =>
  ((error as { errcode?: number }).errcode ?? CODES_BY_WORDING[messageOf(error)] ?? 0) & 0xff;
export const isDamage = (error: unknown): boolean => DAMAGE.has(primaryCode(error));

class Damage extends Refusal {}

/** The collector's SQLite file. A full or failing disk, or damage, makes writes report failure or wait, not throw. */
export class Database {
  readonly #sqlite: DatabaseSyncInstance;
  readonly #path: string;
  readonly #log: Log;
  readonly #statements = new Map<string, StatementSyncInstance>();
  readonly #waiting = new Map<string, () => void>();
  #timer: NodeJS.Timeout | undefined;
  /** No other process can open the file, since there was no room for the index through which they share it. */
  #isExclusive = false;
  /** The last write that failed, by the steady clock, also if others have succeeded since. */
  failure: { at: number; cause: string } | undefined;
  /** A part of the file has been found unreadable. */
  isDamaged = false;
  /** Why the last write failed, until one succeeds. */
  fault: string | undefined;

  constructor(path: string, log: Log) {
    this.#log = log;
    this.#path = path;
    try {
      this.#sqlite = this.#connect("NORMAL");
    } catch (error) {
      if (error instanceof Damage) throw error;
      this.#isExclusive = true;
      this.#sqlite = this.#connect("EXCLUSIVE");
    }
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
    return this.#use(sql, (statement) => statement.all(...values)) as Row[];
  }

  get<Row>(sql: string, ...values: SqlValue[]): Row | undefined {
    return this.#use(sql, (statement) => statement.get(...values)) as Row | undefined;
  }

  /** Runs a statement inside `write` or `writeSoon`. */
  run(sql: string, ...values: SqlValue[]): { changes: number; id: number } {
    const { changes, lastInsertRowid } = this.#use(sql, (statement) => statement.run(...values));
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
    if (this.#isExclusive) this.#share();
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
    const before = this.#waiting.size;
    this.#waiting.set(key, changes);
    if (before < MOST_GATHERED && this.#waiting.size === MOST_GATHERED && !this.fault) {
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.#flushOnTimer()).unref();
    }
    this.#timer ??= setTimeout(() => this.#flushOnTimer(), FLUSH_DELAY_MS).unref();
  }

  get isWaiting(): boolean {
    return this.#waiting.size > 0;
  }

  flush(): boolean {
    return !this.isWaiting || this.write(() => {});
  }

  close(): void {
    clearTimeout(this.#timer);
    // So that a copy of the one file is whole. With a failing disk the log stays beside it, and is read at the next start.
    if (this.flush() && !this.fault) this.#sqlite.exec("PRAGMA wal_checkpoint(TRUNCATE)");
    this.#sqlite.close();
  }

  #connect(locking: "NORMAL" | "EXCLUSIVE"): DatabaseSyncInstance {
    let sqlite: DatabaseSyncInstance | undefined;
    try {
      sqlite = new DatabaseSync(this.#path);
      sqlite.exec(`PRAGMA locking_mode = ${locking}`);
      // Setting it writes to the file, also if it is set already.
      if (sqlite.prepare("PRAGMA page_count").get().page_count === 0) sqlite.exec("PRAGMA auto_vacuum = INCREMENTAL");
      // FULL makes a commit survive a power cut, which is what an acknowledgement to an agent promises.
      sqlite.exec(`
        PRAGMA journal_mode = WAL;
        PRAGMA synchronous = FULL;
        PRAGMA cache_size = -16384;
        PRAGMA journal_size_limit = 16777216;
        CREATE TABLE IF NOT EXISTS formats (subject TEXT PRIMARY KEY, version INTEGER NOT NULL) STRICT;
      `);
      return sqlite;
    } catch (error) {
      sqlite?.close();
      if (isDamage(error)) throw new Damage(`${this.#path} is damaged (${messageOf(error)}); restore a backup`);
      throw new Refusal(`cannot open ${this.#path} (${messageOf(error)}); check its owner, and the room on its disk`);
    }
  }

  /** Lets backups in again. SQLite gives up a lock that it began with only outside the write-ahead log. */
  #share(): void {
    try {
      const { bavail, bsize } = statfsSync(this.#path);
      if (bavail * bsize < ROOM_TO_SHARE_BYTES) return;
      this.#sqlite.exec("PRAGMA journal_mode = DELETE; PRAGMA locking_mode = NORMAL; PRAGMA journal_mode = WAL");
      this.#isExclusive = false;
    } catch {
      // The next write tries again.
    }
  }

  #transact(changes: () => void): boolean {
    try {
      this.#sqlite.exec("BEGIN IMMEDIATE");
      changes();
      this.#sqlite.exec("COMMIT");
      return true;
    } catch (error) {
      if (this.#sqlite.isTransaction) this.#sqlite.exec("ROLLBACK");
      this.isDamaged ||= isDamage(error);
      if (!(error instanceof Damage || isDamage(error) || PASSING_FAULTS.has(primaryCode(error)))) throw error;
      this.failure = { at: performance.now(), cause: messageOf(error) };
      if (!this.fault) this.#log.error(`cannot write to the database (${messageOf(error)}); monitoring goes on`);
      this.fault = messageOf(error);
      return false;
    }
  }

  #flushOnTimer(): void {
    this.#timer = this.flush() ? undefined : setTimeout(() => this.#flushOnTimer(), RETRY_DELAY_MS).unref();
  }

  #use<Result>(sql: string, use: (statement: StatementSyncInstance) => Result): Result {
    try {
      let statement = this.#statements.get(sql);
      if (!statement) this.#statements.set(sql, (statement = this.#sqlite.prepare(sql)));
      return use(statement);
    } catch (error) {
      if (!isDamage(error)) throw error;
      this.isDamaged = true;
      throw new Damage(`the database is damaged; ${DAMAGE_REMEDY}`);
    }
  }
}
