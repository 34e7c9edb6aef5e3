import type { Alert } from "../../shared/alert.ts";
import type { Database } from "../storage/database.ts";

export interface Ack {
  key: string;
  /** The episode that it is for. */
  firedAt: number;
  by: string;
  /** Unix ms. */
  time: number;
  comment: string;
}

/** Who has taken on which alert. An acknowledgement lasts until that episode ends. */
export class Acks {
  readonly #database: Database;
  readonly #acks = new Map<string, Ack>();

  constructor(database: Database) {
    this.#database = database;
    database.migrate("acks", ["CREATE TABLE acks (key TEXT PRIMARY KEY, ack TEXT NOT NULL) STRICT"]);
    for (const row of database.all<{ key: string; ack: string }>("SELECT key, ack FROM acks")) {
      this.#acks.set(row.key, JSON.parse(row.ack) as Ack);
    }
  }

  of({ key, firedAt }: Alert): Ack | undefined {
    const ack = this.#acks.get(key);
    return ack?.firedAt === firedAt ? ack : undefined;
  }

  add(acks: readonly Ack[]): void {
    this.#database.writeOrRefuse(() => {
      for (const ack of acks)
        this.#database.run("INSERT OR REPLACE INTO acks VALUES (?, ?)", ack.key, JSON.stringify(ack));
    });
    for (const ack of acks) this.#acks.set(ack.key, ack);
  }

  remove(key: string): void {
    if (!this.#acks.delete(key)) return;
    this.#database.writeSoon(`ack ${key}`, () => this.#database.run("DELETE FROM acks WHERE key = ?", key));
  }
}
