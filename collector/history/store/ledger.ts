import type { NodeId } from "../../../shared/node.ts";
import type { ReceivedSegment, UnstoredPart } from "../segment.ts";
import type { Statements } from "./read-only.ts";

/** An agent repeats a segment only until it hears that it is stored, so runs that were stored long ago can go. */
const RUNS_PER_NODE = 256;

interface Run {
  first: number;
  last: number;
  offsetMs: number;
}

/** Which frames have been stored. It outlasts their chunks, so a repeat is known after they are merged or expired. */
export class Ledger {
  readonly #database: Statements;

  constructor(database: Statements) {
    this.#database = database;
  }

  /** What a segment has that is not stored, if anything. */
  unstored(segment: ReceivedSegment): UnstoredPart | undefined {
    const { bytes, first, last } = segment;
    const run = this.#runBefore(segment);
    if (!run || run.last < first) return { bytes, offsetMs: segment.offsetMs, skipped: 0 };
    // The frames join those that were stored already, whatever the skew is measured to be now.
    return run.last < last ? { bytes, offsetMs: run.offsetMs, skipped: run.last - first + 1 } : undefined;
  }

  /** Call it inside the write that stores the segment's unstored part. */
  record(segment: ReceivedSegment, offsetMs: number, now: number): void {
    const { node, boot } = segment;
    const before = this.#runBefore(segment);
    const follows = before !== undefined && before.last + 1 >= segment.first;
    const within = "FROM history_runs WHERE node = ? AND boot = ? AND first > ? AND first <= ?";
    const span = [node, boot, segment.first, segment.last + 1];
    const joined = this.#database.all<Run>(`SELECT last, offsetMs ${within}`, ...span);
    if (joined.length > 0) this.#database.run(`DELETE ${within}`, ...span);
    const end = joined.reduce((a, b) => (b.last > a.last ? b : a), { ...segment, offsetMs } as Run);
    const row = [node, boot, follows ? before.first : segment.first, end.last, end.offsetMs, now];
    if (!follows) {
      this.#database.run(
        `DELETE FROM history_runs WHERE node = ?1 AND storedAt <
           (SELECT storedAt FROM history_runs WHERE node = ?1 ORDER BY storedAt DESC LIMIT 1 OFFSET ${RUNS_PER_NODE})`,
        node,
      );
    }
    this.#database.run("INSERT OR REPLACE INTO history_runs VALUES (?, ?, ?, ?, ?, ?)", ...row);
  }

  reassign(from: NodeId, to: NodeId): void {
    this.#database.run("UPDATE OR IGNORE history_runs SET node = ? WHERE node = ?", to, from);
  }

  forget(node: NodeId): void {
    this.#database.run("DELETE FROM history_runs WHERE node = ?", node);
  }

  #runBefore({ node, boot, first }: ReceivedSegment): Run | undefined {
    const sql = `SELECT first, last, offsetMs FROM history_runs WHERE node = ? AND boot = ? AND first <= ?
                 ORDER BY first DESC LIMIT 1`;
    return this.#database.get<Run>(sql, node, boot, first);
  }
}
