import { EventEmitter } from "node:events";
import { withoutRepeats, type Log } from "../../shared/log.ts";
import type { NodeId } from "../../shared/node.ts";
import { messageOf } from "../../shared/refusal.ts";
import type { Core } from "../core.ts";
import { ChunkStore, type ChunkRow } from "./chunk-store.ts";
import type { HistoryConfig } from "./config.ts";
import { momentsOf, type Moment } from "./moments.ts";
import { Retention } from "./retention.ts";
import type { ReceivedSegment } from "./segment.ts";
import { nextTurn, turnIsOver } from "./turns.ts";

const SWEEP_EVERY_MS = 2000;

export interface HistoryOptions {
  config: HistoryConfig;
  /** The database file. */
  path: string;
  /** A node's segments that are still in the collector's memory. */
  open(node: NodeId): readonly ReceivedSegment[];
}

/** The moments of one segment, which may reach beyond the range and the probes that were asked for. */
export type Stretch = Iterable<Moment> | "damaged";

const keyOf = ({ boot, first }: { boot: number; first: number }): string => `${boot} ${first}`;

/** Every node's readings, each stored exactly once. */
export class History extends EventEmitter<{ stored: [node: NodeId, start: number, end: number] }> {
  readonly #core: Core;
  readonly #log: Log;
  readonly #options: HistoryOptions;
  readonly #chunks: ChunkStore;
  readonly #retention: Retention;
  #timer: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(core: Core, options: HistoryOptions) {
    super();
    this.#core = core;
    this.#log = withoutRepeats(core.log);
    this.#options = options;
    this.#chunks = new ChunkStore(core.database, this.#log);
    this.#retention = new Retention(core, this.#chunks, options.config, options.path);
    this.#sweepIn(SWEEP_EVERY_MS);
  }

  /** Says whether the segments are on disk. A repeat changes nothing, and a longer copy replaces a shorter one. */
  store(segments: readonly ReceivedSegment[]): boolean {
    return segments.length === 0 || this.#chunks.store(segments);
  }

  /** A node's samples of these probes from `from` to `to` (Unix ms, both included), segment by segment. */
  async *samples(
    node: NodeId,
    probes: Pick<ReadonlySet<string>, "has">,
    from: number,
    to: number,
  ): AsyncIterable<Moment> {
    for await (const stretch of this.stretches(node, probes, from, to)) {
      if (stretch === "damaged") continue;
      for (const { time, samples } of stretch) {
        const wanted = samples.filter(({ layout }) => probes.has(layout.probe));
        if (time >= from && time <= to && wanted.length > 0) yield { time, samples: wanted };
      }
    }
  }

  /** As `samples`, without the cost of a promise for each moment. */
  async *stretches(
    node: NodeId,
    probes: Pick<ReadonlySet<string>, "has">,
    from: number,
    to: number,
  ): AsyncIterable<Stretch> {
    if (turnIsOver()) await nextTurn();
    if (this.#closed) return;
    // Segments are stored and replaced while this waits for its turns, so each is taken where it is first seen.
    const open = this.#unstored(node);
    const seen = new Set(open.keys());
    let after = { end: from, position: -1 };
    for (let row: ChunkRow | undefined; (row = this.#chunks.next(node, after, to)); after = row) {
      if (seen.has(keyOf(row))) continue;
      seen.add(keyOf(row));
      yield this.#read(node, row, probes);
      if (turnIsOver()) await nextTurn();
      if (this.#closed) return;
    }
    for (const { bytes, offsetMs } of open.values()) {
      yield momentsOf(bytes, offsetMs);
      if (turnIsOver()) await nextTurn();
    }
  }

  /** Hands one node's history to the node that replaces it. Call it inside a write. */
  reassign(from: NodeId, to: NodeId): void {
    if (from === to) return;
    this.#core.database.run("UPDATE OR IGNORE history_chunks SET node = ? WHERE node = ?", to, from);
    this.forget(from);
  }

  /** Hides a node's history at once and deletes it soon. Call it inside a write. */
  forget(node: NodeId): void {
    this.#core.database.run("INSERT OR IGNORE INTO history_forgotten VALUES (?)", node);
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#timer);
  }

  /** Copies of the open segments that hold more than is stored, with the times that storing them would give. */
  #unstored(node: NodeId): Map<string, ReceivedSegment> {
    const longest = new Map<string, ReceivedSegment>();
    for (const segment of this.#options.open(node)) {
      const known = longest.get(keyOf(segment)) ?? this.#chunks.copyOf(segment);
      if (known && known.last >= segment.last) continue;
      const { offsetMs } = known ?? segment;
      longest.set(keyOf(segment), { ...segment, offsetMs, bytes: Buffer.from(segment.bytes) });
    }
    return longest;
  }

  #read(node: NodeId, row: ChunkRow, probes: Pick<ReadonlySet<string>, "has">): Stretch {
    try {
      return this.#chunks.read(row, probes);
    } catch (error) {
      const [start, end] = [row.start, row.end].map((time) => new Date(time).toISOString());
      const name = this.#core.fleet.get(node)?.name ?? `node ${node}`;
      this.#log.error(`the history of ${name} from ${start} to ${end} is damaged and left out: ${messageOf(error)}`);
      return "damaged";
    }
  }

  #sweepIn(delayMs: number): void {
    this.#timer = setTimeout(() => {
      let more = false;
      try {
        more = this.#retention.step(Date.now(), performance.now());
      } catch (error) {
        this.#log.error(`cannot delete old history: ${messageOf(error)}`);
      }
      this.#sweepIn(more ? 1 : SWEEP_EVERY_MS);
    }, delayMs).unref();
  }
}
