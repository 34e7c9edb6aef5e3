// The bytes of final chunks. To reach the middle of a long row SQLite reads every page before it, and short rows leave
// pages part empty. So a shelf's chunks are laid end to end, and cut into rows that each fill one page. They expire in
// about the order in which they came, so few pages are kept for a part of their bytes.
import type { Database } from "../../storage/database.ts";
import type { Stored } from "../codec/envelope.ts";

/** The most that a row can hold within a page of 4096 bytes. */
export const PAGE_BYTES = 4054;
/** The first shelf of finals, which grows fastest, has the highest ids, since SQLite appends most cheaply at the end. */
const PAGES_PER_SHELF = 2 ** 40;

export interface Final {
  shelf: number;
  /** How many bytes its shelf had before it. */
  id: number;
  size: number;
}

/** The page with its first byte, and its place in that. */
function startOf({ shelf, id }: Omit<Final, "size">): { first: number; offset: number } {
  return { first: Math.floor(id / PAGE_BYTES) - (shelf - 1) * PAGES_PER_SHELF, offset: id % PAGE_BYTES };
}

const SELECT = "SELECT bytes FROM history_pages WHERE id = ?";

/** Gives the chunk's id, which is above 0 and never used again. Call it inside a write. */
export function insertFinal(database: Database, shelf: number, bytes: Uint8Array): number {
  const sql = "UPDATE history_shelves SET written = written + max(1, ?1) WHERE shelf = ?2 RETURNING written";
  const id = database.get<{ written: number }>(sql, bytes.length, shelf)!.written - Math.max(1, bytes.length);
  let { first: page, offset } = startOf({ shelf, id });
  for (let taken = 0; taken < bytes.length; page++, offset = 0) {
    const piece = bytes.subarray(taken, (taken += PAGE_BYTES - offset));
    let whole = piece;
    if (piece.length < PAGE_BYTES) {
      whole = new Uint8Array(PAGE_BYTES);
      if (offset > 0) whole.set(database.get<Stored>(SELECT, page)?.bytes.subarray(0, offset) ?? []);
      whole.set(piece, offset);
    }
    const upsert =
      "INSERT INTO history_pages VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET used = used + ?2, bytes = ?3";
    database.run(upsert, page, piece.length, whole);
  }
  return id;
}

/** Call it inside a write. */
export function deleteFinal(database: Database, final: Final): void {
  const { first, offset } = startOf(final);
  const end = offset + final.size;
  const last = first + Math.ceil(end / PAGE_BYTES) - 1;
  const release = (page: number, bytes: number): void => {
    if (database.run("DELETE FROM history_pages WHERE id = ? AND used <= ?", page, bytes).changes > 0) return;
    database.run("UPDATE history_pages SET used = used - ? WHERE id = ?", bytes, page);
  };
  release(first, Math.min(final.size, PAGE_BYTES - offset));
  if (last <= first) return;
  database.run("DELETE FROM history_pages WHERE id > ? AND id < ?", first, last);
  release(last, end - (last - first) * PAGE_BYTES);
}

let room = new Uint8Array(0);

/** Fetches pages as they are asked for, and throws if one is gone. It is valid until the next is opened. */
export function openFinal(database: Database, final: Final): Required<Stored> {
  const { first, offset } = startOf(final);
  if (room.length < final.size + 2 * PAGE_BYTES) room = new Uint8Array(2 * (final.size + PAGE_BYTES));
  const loaded = new Set<number>();
  return {
    bytes: room.subarray(offset, offset + final.size),
    load(from, to) {
      for (let page = Math.floor((offset + from) / PAGE_BYTES); page * PAGE_BYTES < offset + to; page++) {
        if (loaded.has(page)) continue;
        const bytes = database.get<Stored>(SELECT, first + page)?.bytes;
        if (bytes?.length !== PAGE_BYTES) throw new RangeError("one of its pages is lost");
        room.set(bytes, page * PAGE_BYTES);
        loaded.add(page);
      }
    },
  };
}
