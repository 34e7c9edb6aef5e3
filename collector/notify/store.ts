import type { Database } from "../storage/database.ts";
import type { StoredThread } from "./ledger.ts";
import type { Notice } from "./notice.ts";

const MOST_NOTICES = 100;
const MOST_ENTRIES = 20_000;

/** Sets up the tables, and drops what was kept for receivers that the config no longer has. Gives the notices dropped. */
export function prepareStore(database: Database, receivers: readonly string[]): number {
  database.migrate("notices", [
    `CREATE TABLE notice_threads (receiver TEXT, key TEXT, thread TEXT NOT NULL, PRIMARY KEY (receiver, key)) STRICT;
     CREATE TABLE notice_outbox (
       receiver TEXT, slot INTEGER, sequence INTEGER NOT NULL, notice TEXT NOT NULL, PRIMARY KEY (receiver, slot)
     ) STRICT;`,
  ]);
  let dropped = 0;
  database.write(() => {
    const gone = "receiver NOT IN (SELECT value FROM json_each(?))";
    database.run(`DELETE FROM notice_threads WHERE ${gone}`, JSON.stringify(receivers));
    dropped = database.run(`DELETE FROM notice_outbox WHERE ${gone}`, JSON.stringify(receivers)).changes;
  });
  return dropped;
}

export function loadThreads(database: Database, receiver: string): StoredThread[] {
  const rows = database.all<{ thread: string }>("SELECT thread FROM notice_threads WHERE receiver = ?", receiver);
  return rows.map((row) => JSON.parse(row.thread) as StoredThread);
}

export function saveThread(database: Database, receiver: string, key: string, thread: StoredThread | undefined): void {
  database.writeSoon(`notice thread ${receiver} ${key}`, () => {
    if (!thread) database.run("DELETE FROM notice_threads WHERE receiver = ? AND key = ?", receiver, key);
    else database.run("INSERT OR REPLACE INTO notice_threads VALUES (?, ?, ?)", receiver, key, JSON.stringify(thread));
  });
}

/** One receiver's unsent notices, oldest first. Memory leads and the disk follows, so a full disk stops nothing. */
export class Outbox {
  readonly notices: Notice[];
  readonly #database: Database;
  readonly #receiver: string;
  #firstSequence: number;

  constructor(database: Database, receiver: string) {
    this.#database = database;
    this.#receiver = receiver;
    const rows = database.all<{ sequence: number; notice: string }>(
      "SELECT sequence, notice FROM notice_outbox WHERE receiver = ? ORDER BY sequence",
      receiver,
    );
    this.notices = rows.map((row) => JSON.parse(row.notice) as Notice);
    this.#firstSequence = rows[0]?.sequence ?? 0;
  }

  get fill(): "empty" | "busy" | "full" {
    if (this.notices.length === 0) return "empty";
    const entries = this.notices.reduce((sum, notice) => sum + notice.entries.length, 0);
    return this.notices.length >= MOST_NOTICES || entries >= MOST_ENTRIES ? "full" : "busy";
  }

  /** Only while it is not full. */
  push(notice: Notice): void {
    this.#store(this.#firstSequence + this.notices.length, notice);
    this.notices.push(notice);
  }

  shift(): void {
    this.notices.shift();
    this.#store(this.#firstSequence++, undefined);
  }

  /** Slots are used in a ring, which bounds the writes that pile up while the disk is full. */
  #store(sequence: number, notice: Notice | undefined): void {
    const [database, receiver, slot] = [this.#database, this.#receiver, sequence % MOST_NOTICES];
    database.writeSoon(`notice outbox ${receiver} ${slot}`, () => {
      database.run("DELETE FROM notice_outbox WHERE receiver = ? AND slot = ?", receiver, slot);
      if (!notice) return;
      database.run("INSERT INTO notice_outbox VALUES (?, ?, ?, ?)", receiver, slot, sequence, JSON.stringify(notice));
    });
  }
}
