import type { Labels, NodeId } from "../../../shared/node.ts";
import type { Layout } from "../../../shared/series.ts";
import { layoutFromText } from "../../../shared/wire/layouts.ts";
import type { SqlValue } from "../../storage/database.ts";
import { enclose, type Draft, type Stored } from "../codec/envelope.ts";
import { FRESH, type Tier } from "../tiers.ts";
import { deleteFinal, insertFinal, openFinal } from "./finals.ts";
import { Names } from "./names.ts";
import type { Statements } from "./read-only.ts";

export interface ChunkRow {
  node: NodeId;
  shelf: number;
  /** Where its bytes begin in its shelf's pages, or the negative of their id in `history_passing`. */
  id: number;
  start: number;
  end: number;
  size: number;
  weight: number;
  level: number;
  due: number | null;
}

/** A chunk to read. One that may be merged away comes with its bytes, and a final one can be fetched at any later time. */
export interface Listed extends Pick<ChunkRow, "shelf" | "id" | "start" | "end" | "size"> {
  bytes: Uint8Array | null;
}

export interface ShelfState {
  size: number;
  earliest: number | null;
  keptFrom: number | null;
}

/** What a part of a chunk of minutes or hours is named by. */
export type SeriesName = [fact: string, params: Labels, periodMs: number];

const BY_KEY = "node = ? AND shelf = ? AND end = ? AND id = ?";
const GOLDEN_RATIO = 0.618_033_988_75;
const LIST = `
  SELECT shelf, chunk.id, start, end, chunk.size, bytes FROM history_shelves CROSS JOIN history_chunks AS chunk USING (shelf)
  LEFT JOIN history_passing AS passing ON passing.id = -chunk.id
  WHERE shelf IN (${FRESH.shelf}, ?2) AND node = ?1 AND end BETWEEN ?3 AND ?4 + longestMs AND start <= ?4
    AND ?1 NOT IN history_forgotten`;

/** Each node has its own moment in the period, so that a fleet's merges are spread evenly. */
function nextDue(node: NodeId, periodMs: number, now: number): number {
  const phase = Math.floor(((node * GOLDEN_RATIO) % 1) * periodMs);
  return phase + periodMs * (Math.floor((now - phase) / periodMs) + 1);
}

/** The chunks of every tier. */
export class Shelves {
  readonly names: { layouts: Names<Layout>; series: Names<SeriesName> };
  readonly #database: Statements;

  constructor(database: Statements) {
    this.#database = database;
    const parse = (text: string): SeriesName => JSON.parse(text) as SeriesName;
    this.names = { layouts: new Names(database, 0, layoutFromText), series: new Names(database, 1, parse) };
  }

  /** Calls `write`, which adds chunks and says whether that was committed. */
  adding(write: () => boolean): boolean {
    let written = false;
    try {
      return (written = write());
    } finally {
      if (!written) for (const names of Object.values(this.names)) names.forget();
    }
  }

  /** Call it inside `adding`. */
  add(node: NodeId, tier: Tier, level: number, draft: Draft, now: number): void {
    const names = tier.name === "raw" ? this.names.layouts : this.names.series;
    const bytes = enclose(draft, (name) => names.idOf(name, draft.end));
    this.put({ ...draft, node, level }, tier, bytes, now);
  }

  put(
    chunk: Pick<ChunkRow, "node" | "start" | "end" | "weight" | "level">,
    tier: Tier,
    bytes: Uint8Array,
    now: number,
  ): void {
    const { node, start, end, weight, level } = chunk;
    const periodMs = tier.mergeEveryMs[level];
    const due = periodMs === undefined ? null : nextDue(node, periodMs, now);
    const id =
      due === null
        ? insertFinal(this.#database, tier.shelf, bytes)
        : -this.#database.run("INSERT INTO history_passing VALUES (NULL, ?)", bytes).id;
    const size = bytes.length;
    const row = [node, tier.shelf, end, id, start, size, weight, level, due];
    this.#database.run("INSERT INTO history_chunks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", ...row);
    this.#database.run(
      `UPDATE history_shelves SET size = size + ?, longestMs = max(longestMs, ?2 - ?3),
         earliest = min(coalesce(earliest, ?3), ?3) WHERE shelf = ?4`,
      size,
      end,
      start,
      tier.shelf,
    );
  }

  /** Call it inside a write. */
  remove({ node, shelf, end, id, size }: ChunkRow): void {
    this.#database.run(`DELETE FROM history_chunks WHERE ${BY_KEY}`, node, shelf, end, id);
    if (id > 0) deleteFinal(this.#database, { shelf, id, size });
    else this.#database.run("DELETE FROM history_passing WHERE id = ?", -id);
    this.#database.run("UPDATE history_shelves SET size = size - ? WHERE shelf = ?", size, shelf);
  }

  has({ node, shelf, end, id }: ChunkRow): boolean {
    return this.#database.get(`SELECT 1 FROM history_chunks WHERE ${BY_KEY}`, node, shelf, end, id) !== undefined;
  }

  select(clause: string, ...values: SqlValue[]): ChunkRow[] {
    return this.#database.all(`SELECT * FROM history_chunks ${clause}`, ...values);
  }

  /** A node's chunks of a tier that reach into a range, and its fresh ones that do, from the earliest. */
  list(node: NodeId, tier: Tier, from: number, to: number): Listed[] {
    return this.#database.all<Listed>(LIST, node, tier.shelf, from, to).sort((a, b) => a.start - b.start);
  }

  /** Of a chunk that is still to be merged. */
  bytesOf({ id }: ChunkRow): Uint8Array {
    const row = this.#database.get<Stored>("SELECT bytes FROM history_passing WHERE id = ?", -id);
    return row?.bytes ?? new Uint8Array(0);
  }

  /** It is valid until the next is opened. */
  open(chunk: Listed): Stored {
    return chunk.bytes ? { bytes: chunk.bytes } : openFinal(this.#database, chunk);
  }

  /** Whether a final chunk has been deleted since it was listed. */
  hasExpired({ shelf, end, id }: Listed): boolean {
    const sql = "SELECT 1 FROM history_chunks INDEXED BY history_by_age WHERE shelf = ? AND end = ? AND id = ?";
    return id > 0 && this.#database.get(sql, shelf, end, id) === undefined;
  }

  /** Runs statements that only read under one lock, which costs SQLite more than most of them do. It does not nest. */
  reading<Result>(read: () => Result): Result {
    this.#database.run("SAVEPOINT reading");
    try {
      return read();
    } finally {
      this.#database.run("RELEASE reading");
    }
  }

  /** By shelf. */
  states(): ShelfState[] {
    return this.#database.all("SELECT size, earliest, keptFrom FROM history_shelves ORDER BY shelf");
  }
}
