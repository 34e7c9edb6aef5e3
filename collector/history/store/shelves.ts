import type { Labels, NodeId } from "../../../shared/node.ts";
import type { Layout } from "../../../shared/series.ts";
import { layoutFromText } from "../../../shared/wire/layouts.ts";
import type { Database, SqlValue } from "../../storage/database.ts";
import { enclose, type Draft } from "../codec/envelope.ts";
import { FRESH, type Tier } from "../tiers.ts";
import { deleteFinal, insertFinal, readFinal } from "./finals.ts";
import { Names } from "./names.ts";
import { HISTORY_SCHEMA } from "./schema.ts";

export interface ChunkRow {
  node: NodeId;
  shelf: number;
  /** That of its bytes in `history_final`, or the negative of that in `history_passing`. */
  id: number;
  start: number;
  end: number;
  size: number;
  weight: number;
  level: number;
  due: number | null;
}

/** A chunk to read. One that may be merged away comes with its bytes, and a final one can be fetched at any later time. */
export interface Listed extends Pick<ChunkRow, "shelf" | "id" | "start" | "end"> {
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
  SELECT shelf, chunk.id, start, end, bytes FROM history_shelves CROSS JOIN history_chunks AS chunk USING (shelf)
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
  readonly names: { raw: Names<Layout>; minutes: Names<SeriesName>; hours: Names<SeriesName> };
  readonly #database: Database;

  constructor(database: Database) {
    database.migrate("history", HISTORY_SCHEMA);
    this.#database = database;
    const parse = (text: string): SeriesName => JSON.parse(text) as SeriesName;
    this.names = {
      raw: new Names(database, "raw", layoutFromText),
      minutes: new Names(database, "minutes", parse),
      hours: new Names(database, "hours", parse),
    };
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
    const idOf = (name: string): number => this.names[tier.name].idOf(name, draft.end);
    this.put({ ...draft, node, level }, tier, enclose(draft, idOf, level === tier.mergeEveryMs.length), now);
  }

  put(
    chunk: Pick<ChunkRow, "node" | "start" | "end" | "weight" | "level">,
    tier: Tier,
    sections: readonly (Uint8Array | null)[],
    now: number,
  ): void {
    const { node, start, end, weight, level } = chunk;
    const periodMs = tier.mergeEveryMs[level];
    const due = periodMs === undefined ? null : nextDue(node, periodMs, now);
    const id =
      due === null
        ? insertFinal(this.#database, sections)
        : -this.#database.run("INSERT INTO history_passing VALUES (NULL, ?)", ...sections).id;
    const size = sections.reduce((sum, bytes) => sum + (bytes?.length ?? 0), 0);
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
    if (id > 0) deleteFinal(this.#database, id);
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

  /** With a topic, other parts may be left out. `undefined` if the chunk has expired since it was listed. */
  bytesOf({ id }: { id: number }, topic?: string): Uint8Array | undefined {
    if (id > 0) return readFinal(this.#database, id, topic);
    return this.#database.get<{ bytes: Uint8Array }>("SELECT bytes FROM history_passing WHERE id = ?", -id)?.bytes;
  }

  /** By shelf. */
  states(): ShelfState[] {
    return this.#database.all("SELECT size, earliest, keptFrom FROM history_shelves ORDER BY shelf");
  }
}
