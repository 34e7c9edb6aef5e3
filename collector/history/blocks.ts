import type { Database } from "../storage/database.ts";

/** With its row's header, this fills one 4 KiB page. */
const BLOCK_BYTES = 4056;

const blockAt = (position: number): number => Math.floor(position / BLOCK_BYTES);

/**
 * One long run of bytes, kept as rows of a page each. SQLite never splits a small row between pages, so chunks of a
 * few KiB in rows of their own would leave up to half of the file empty. Positions are never used again.
 */
export class Blocks {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  /** The position of the next byte to be appended. */
  end(): number {
    const sql = "SELECT id * ? + length(bytes) AS end FROM history_blocks ORDER BY id DESC LIMIT 1";
    return this.#database.get<{ end: number }>(sql, BLOCK_BYTES)?.end ?? 0;
  }

  append(parts: readonly Uint8Array[]): void {
    if (parts.length === 0) return;
    const end = this.end();
    const start = blockAt(end) * BLOCK_BYTES;
    const bytes = Buffer.concat([this.read(start, end - start), ...parts]);
    for (let at = 0, id = blockAt(start); at < bytes.length; at += BLOCK_BYTES, id++) {
      this.#database.run(
        "INSERT OR REPLACE INTO history_blocks VALUES (?, ?)",
        id,
        bytes.subarray(at, at + BLOCK_BYTES),
      );
    }
  }

  /** Whatever is lost reads as zeros. */
  read(position: number, length: number): Buffer {
    const result = Buffer.alloc(length);
    const sql = "SELECT id, bytes FROM history_blocks WHERE id BETWEEN ? AND ?";
    const range = [blockAt(position), blockAt(position + length - 1)];
    for (const { id, bytes } of this.#database.all<{ id: number; bytes: Uint8Array }>(sql, ...range)) {
      const at = id * BLOCK_BYTES - position;
      result.set(bytes.subarray(Math.max(0, -at), length - at), Math.max(0, at));
    }
    return result;
  }

  /** Frees the blocks that lie wholly between two positions. The last block stays, since it marks the end. */
  release(from: number, to: number): void {
    const sql = "DELETE FROM history_blocks WHERE id >= ? AND id < ?";
    this.#database.run(sql, Math.ceil(from / BLOCK_BYTES), blockAt(Math.min(to, this.end() - 1)));
  }
}
