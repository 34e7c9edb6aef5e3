import type { Log } from "../../shared/log.ts";
import type { NodeId } from "../../shared/node.ts";
import type { Database } from "../storage/database.ts";
import { Blocks } from "./blocks.ts";
import { decodeChunk, encodeChunk, type Chunk } from "./chunk.ts";
import { LayoutStore } from "./layout-store.ts";
import type { Moment } from "./moments.ts";
import { HISTORY_SCHEMA } from "./schema.ts";
import type { ReceivedSegment } from "./segment.ts";

export interface ChunkRow {
  position: number;
  length: number;
  boot: number;
  first: number;
  start: number;
  end: number;
}

/** The chunks in the database: at most one for each node, boot and first frame. */
export class ChunkStore {
  readonly #database: Database;
  readonly #log: Log;
  readonly #blocks: Blocks;
  readonly #layouts: LayoutStore;

  constructor(database: Database, log: Log) {
    database.migrate("history", HISTORY_SCHEMA);
    this.#database = database;
    this.#log = log;
    this.#blocks = new Blocks(database);
    this.#layouts = new LayoutStore(database);
  }

  /** The stored copy of a segment, which may be longer or shorter than this one. */
  copyOf({ node, boot, first }: ReceivedSegment): { position: number; last: number; offsetMs: number } | undefined {
    const sql = "SELECT position, last, offsetMs FROM history_chunks WHERE node = ? AND boot = ? AND first = ?";
    return this.#database.get(sql, node, boot, first);
  }

  /** Commits what is new in these segments, and says whether it is on disk. */
  store(segments: readonly ReceivedSegment[]): boolean {
    let written = false;
    try {
      return (written = this.#database.write(() => this.#insert(segments)));
    } finally {
      if (!written) this.#layouts.rolledBack();
    }
  }

  /** The next of a node's chunks that begin by `to`, in the order of their ends. */
  next(node: NodeId, after: Pick<ChunkRow, "end" | "position">, to: number): ChunkRow | undefined {
    return this.#database.get<ChunkRow>(
      `SELECT position, length, boot, first, start, end FROM history_chunks
       WHERE node = ?1 AND end BETWEEN ?2 AND ?4 + (SELECT longestMs FROM history_state)
         AND (end > ?2 OR position > ?3) AND start <= ?4 AND ?1 NOT IN history_forgotten
       ORDER BY end, position LIMIT 1`,
      node,
      after.end,
      after.position,
      to,
    );
  }

  /** A chunk's moments for these probes. It throws at damage. */
  read({ position, length }: ChunkRow, probes: Pick<ReadonlySet<string>, "has">): Iterable<Moment> {
    return decodeChunk(this.#blocks.read(position, length), (id) => {
      const layout = this.#layouts.get(id);
      return probes.has(layout.probe) ? layout : undefined;
    });
  }

  /** Deletes a chunk, and the blocks that it shares with no other. Call it inside a write. */
  remove(position: number): void {
    this.#database.run("DELETE FROM history_chunks WHERE position = ?", position);
    const { before, after } = this.#database.get<{ before: number | null; after: number | null }>(
      `SELECT (SELECT position + length FROM history_chunks WHERE position < ?1 ORDER BY position DESC LIMIT 1) AS before,
              (SELECT min(position) FROM history_chunks WHERE position > ?1) AS after`,
      position,
    )!;
    this.#blocks.release(before ?? 0, after ?? Infinity);
    if (before === null) this.#layouts.prune(after ?? position);
  }

  #insert(segments: readonly ReceivedSegment[]): void {
    const parts: Uint8Array[] = [];
    let position = this.#blocks.end();
    let longestMs = 0;
    for (const segment of segments) {
      const stored = this.copyOf(segment);
      if (stored && stored.last >= segment.last) continue;
      // The frames that were stored already keep their times, whatever the skew is measured to be now.
      const offsetMs = stored?.offsetMs ?? segment.offsetMs;
      const chunk = this.#encode(segment, offsetMs, position);
      if (!chunk) continue;
      if (stored) this.remove(stored.position);
      const { node, boot, first, last } = segment;
      const row = [position, chunk.bytes.length, node, boot, first, last, offsetMs, chunk.start, chunk.end];
      this.#database.run("INSERT INTO history_chunks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", ...row);
      parts.push(chunk.bytes);
      position += chunk.bytes.length;
      longestMs = Math.max(longestMs, chunk.end - chunk.start);
    }
    this.#blocks.append(parts);
    this.#database.run("UPDATE history_state SET longestMs = ?1 WHERE longestMs < ?1", longestMs);
  }

  /** A segment that can never be stored is dropped, or its node would send it for ever and hold up all others. */
  #encode(segment: ReceivedSegment, offsetMs: number, position: number): Chunk | undefined {
    try {
      if (!Number.isFinite(segment.boot)) throw new RangeError("its boot id is not a number");
      return encodeChunk(segment.bytes, offsetMs, (layout) => this.#layouts.idOf(layout, position));
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      this.#log.warn(`history drops a segment of node ${segment.node}: ${error.message}`);
      return undefined;
    }
  }
}
