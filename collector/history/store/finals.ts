// The bytes of final chunks. To reach the middle of a long row SQLite reads every page before it, and short rows leave
// pages part empty. So a shelf's chunks are laid end to end, and cut into rows that each fill one page. They expire in
// about the order in which they came, so few pages are kept for a part of their bytes.
import type { Stored } from "../codec/envelope.ts";
import type { Statements } from "./read-only.ts";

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
export function insertFinal(database: Statements, shelf: number, bytes: Uint8Array): number {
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
export function deleteFinal(database: Statements, final: Final): void {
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

/** A chunk's head and its times most often fit, and a few more bytes cost less than another statement. */
const LEAST_FETCHED = 768;
/** Whole pages would mostly be garbage, which brings on full collections of the heap. */
const SELECT_PART = "SELECT substr(bytes, ?, ?) AS bytes FROM history_pages WHERE id = ?";

let room = new Uint8Array(0);

/** Fetches bytes as they are asked for, and throws if they are gone. It is valid until the next is opened. */
export function openFinal(database: Statements, { shelf, id, size }: Final): Required<Stored> {
  if (room.length < size) room = new Uint8Array(2 * size);
  let [start, end] = [0, 0];
  return {
    bytes: room.subarray(0, size),
    load(from, to) {
      if (from < start || from > end) start = end = from;
      if (to <= end) return;
      // A reader that goes straight on gets ever more at a go.
      let until = Math.max(to, end + Math.max(LEAST_FETCHED, end - start));
      if (until + LEAST_FETCHED > size) until = size;
      while (end < until) {
        const { first, offset } = startOf({ shelf, id: id + end });
        const length = Math.min(until - end, PAGE_BYTES - offset);
        const bytes = database.get<Stored>(SELECT_PART, offset + 1, length, first)?.bytes;
        if (bytes?.length !== length) throw new RangeError("one of its pages is lost");
        room.set(bytes, end);
        end += length;
      }
    },
  };
}
