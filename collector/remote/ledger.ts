import type { NodeId } from "../../shared/node.ts";
import type { Database } from "../storage/database.ts";

const GAPS_PER_NODE = 20;

/** How far a node's readings have got. Each is a time in Unix ms, and covers all that lies before it. */
export interface Marks {
  /** Taken so long ago that even a store that acknowledges from memory has them on disk. */
  safe: number;
  /** Taken or refused. */
  done: number;
  /** Possibly sent. It is stored first, so that after a crash it is known which readings are in doubt. */
  tried: number;
}

export interface Progress {
  /** When remote write was first switched on. Earlier readings are not sent. */
  began: number;
  /** The latest time that was sent of any node. */
  front: number;
  marks: Map<NodeId, Marks>;
}

export interface Span {
  node: NodeId;
  from: number;
  until: number;
}

type Stored = Omit<Progress, "marks"> & { groups: [Marks, NodeId[]][] };

/** What remote write keeps on disk. Readings are not among it: local history is the queue. */
export class Ledger {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
    database.migrate("remote", [
      `CREATE TABLE remote_progress (id INTEGER PRIMARY KEY CHECK (id = 1), progress TEXT NOT NULL) STRICT;
       -- Spans that were passed over as empty, and the parts of them that a replay has filled since.
       CREATE TABLE remote_gaps (node INTEGER, start INTEGER, until INTEGER NOT NULL, PRIMARY KEY (node, start)) STRICT;
       CREATE TABLE remote_late (id INTEGER PRIMARY KEY, node INTEGER NOT NULL, start INTEGER NOT NULL, until INTEGER NOT NULL) STRICT;`,
    ]);
  }

  load(now: number): Progress {
    const row = this.#database.get<{ progress: string }>("SELECT progress FROM remote_progress");
    const { groups, ...rest } = row ? (JSON.parse(row.progress) as Stored) : { began: now, front: now, groups: [] };
    return { ...rest, marks: new Map(groups.flatMap(([marks, nodes]) => nodes.map((node) => [node, { ...marks }]))) };
  }

  /** Nodes that keep up have equal marks, so a large fleet's are still one small row. */
  save({ marks, ...rest }: Progress): void {
    const groups = new Map<string, [Marks, NodeId[]]>();
    let last: [Marks, NodeId[]] | undefined;
    for (const [node, each] of marks) {
      if (last?.[0].safe !== each.safe || last[0].done !== each.done || last[0].tried !== each.tried) {
        const key = `${each.safe} ${each.done} ${each.tried}`;
        groups.set(key, (last = groups.get(key) ?? [each, []]));
      }
      last[1].push(node);
    }
    const progress = JSON.stringify({ ...rest, groups: [...groups.values()] } satisfies Stored);
    this.#now("progress", () => this.#database.run("INSERT OR REPLACE INTO remote_progress VALUES (1, ?)", progress));
  }

  passedOver({ node, from, until }: Span): void {
    const database = this.#database;
    database.writeSoon(`remote gap ${node} ${from}`, () => {
      database.run("INSERT OR REPLACE INTO remote_gaps VALUES (?, ?, ?)", node, from, until);
      const oldestKept = "SELECT start FROM remote_gaps WHERE node = ?1 ORDER BY start DESC LIMIT 1 OFFSET ?2";
      database.run(`DELETE FROM remote_gaps WHERE node = ?1 AND start < (${oldestKept})`, node, GAPS_PER_NODE - 1);
    });
  }

  /** Notes as late those of a span's new readings that lie in a gap. */
  filled({ node, from, until }: Span): void {
    const overlaps = `SELECT node, max(start, ?2), min(until, ?3) FROM remote_gaps
                      WHERE node = ?1 AND until > ?2 AND start < ?3`;
    if (!this.#database.get(overlaps, node, from, until)) return;
    this.#now(`late ${node} ${from}`, () => {
      this.#database.run(`INSERT INTO remote_late (node, start, until) ${overlaps}`, node, from, until);
    });
  }

  late(most: number): (Span & { id: number })[] {
    return this.#database.all('SELECT id, node, start AS "from", until FROM remote_late ORDER BY id LIMIT ?', most);
  }

  sentLate(id: number): void {
    this.#now(`sent ${id}`, () => this.#database.run("DELETE FROM remote_late WHERE id = ?", id));
  }

  forget(node: NodeId): void {
    this.#database.writeSoon(`remote forget ${node}`, () => {
      this.#database.run("DELETE FROM remote_gaps WHERE node = ?", node);
      this.#database.run("DELETE FROM remote_late WHERE node = ?", node);
    });
  }

  /** A full disk must not stop the one copy that is still being made. */
  #now(key: string, changes: () => void): void {
    this.#database.writeSoon(`remote ${key}`, changes);
    this.#database.flush();
  }
}
