import { EventEmitter } from "node:events";
import { withoutRepeats, type Log } from "../../shared/log.ts";
import type { NodeId } from "../../shared/node.ts";
import { messageOf } from "../../shared/refusal.ts";
import type { Core } from "../core.ts";
import type { Draft } from "./codec/envelope.ts";
import { draftRawChunk } from "./codec/raw-chunk.ts";
import { Space } from "./codec/space.ts";
import type { HistoryConfig } from "./config.ts";
import { MomentQueue, momentsOf, type Moment } from "./moments.ts";
import { pauses } from "./pauses.ts";
import { QueryThread } from "./query/thread.ts";
import { Reader } from "./reader.ts";
import type { ReceivedSegment, UnstoredPart } from "./segment.ts";
import { everySeries, sheetOfSegment, type Sheet, type Wanted } from "./sheet.ts";
import { Ledger } from "./store/ledger.ts";
import { Merger } from "./store/merger.ts";
import { Retention } from "./store/retention.ts";
import { HISTORY_SCHEMA } from "./store/schema.ts";
import { Shelves, type Listed } from "./store/shelves.ts";
import { FRESH, HOURS, MINUTES, RAW, type Tier } from "./tiers.ts";
import { nextTurn, turnIsOver } from "./turns.ts";

const TIDY_EVERY_MS = 2000;
const MOST_SPARE_SPACES = 4;

export interface HistoryOptions {
  config: HistoryConfig;
  /** The database file. */
  path: string;
  /** A node's segments that are still in the collector's memory. */
  open(node: NodeId): readonly ReceivedSegment[];
  /** Unix ms. */
  clock?: () => number;
}

/** In Unix ms. */
export interface Extent {
  /** There never was a local reading before this. */
  earliest: number;
  /** From when on nothing of each tier has expired. */
  keptFrom: Record<Tier["name"], number>;
}

interface HistoryEvents {
  /** Frames of these times are new, and on disk. */
  stored: [node: NodeId, start: number, end: number];
}

/** Every node's readings, each stored exactly once in each tier. */
export class History extends EventEmitter<HistoryEvents> {
  readonly reader: Reader;
  readonly thread: QueryThread;
  readonly now: () => number;
  readonly #core: Core;
  readonly #log: Log;
  readonly #shelves: Shelves;
  readonly #ledger: Ledger;
  readonly #merger: Merger;
  readonly #retention: Retention;
  readonly #startedAt: number;
  readonly #space = new Space();
  /** For `samples`. New ones would live long enough to need a full garbage collection, about once a second. */
  readonly #spareSpaces: Space[] = [];
  readonly #nextPause = pauses();
  #timer: NodeJS.Timeout | undefined;
  #isRetaining = true;
  #stepsSinceRetention = 0;
  isClosed = false;

  constructor(core: Core, options: HistoryOptions) {
    super();
    const { database } = (this.#core = core);
    const log = (this.#log = withoutRepeats(core.log));
    database.migrate("history", HISTORY_SCHEMA);
    const shelves = (this.#shelves = new Shelves(database));
    const ledger = (this.#ledger = new Ledger(database));
    this.now = options.clock ?? Date.now;
    this.#startedAt = this.now();
    const open = (node: NodeId): readonly ReceivedSegment[] => options.open(node);
    this.reader = new Reader({ shelves, ledger, open, reportDamage: (...damage) => this.#reportDamage(...damage) });
    this.thread = new QueryThread(options.path, log, open);
    this.#merger = new Merger(database, log, shelves);
    this.#retention = new Retention(core, shelves, options.config, options.path);
    this.#tidyIn(TIDY_EVERY_MS);
  }

  /** Says whether the segments are on disk. A repeat changes nothing, and of a longer copy only the rest is stored. */
  store(segments: Iterable<ReceivedSegment>): boolean {
    const now = this.now();
    const stored: HistoryEvents["stored"][] = [];
    const insert = (): void => {
      for (const segment of segments) {
        const part = this.#ledger.unstored(segment);
        const draft = part && this.#draft(segment, part);
        if (!draft) continue;
        this.#shelves.add(segment.node, FRESH, 0, draft, now);
        this.#ledger.record(segment, part.offsetMs, now);
        stored.push([segment.node, draft.start, draft.end]);
      }
    };
    if (!this.#shelves.adding(() => this.#core.database.write(insert))) return false;
    for (const news of stored) this.emit("stored", ...news);
    return true;
  }

  /** A node's raw samples of these probes from `from` to `to` (Unix ms, both included), in order of time. */
  async *samples(
    node: NodeId,
    probes: Pick<ReadonlySet<string>, "has">,
    from: number,
    to: number,
  ): AsyncIterable<Moment> {
    if (turnIsOver()) await nextTurn();
    if (this.isClosed) return;
    const wanted: Wanted = (layout) => (probes.has(layout.probe) ? everySeries(layout) : undefined);
    const { chunks, open } = this.reader.snapshot(node, RAW, from, to);
    const queue = new MomentQueue();
    const spare = this.#spareSpaces;
    function* momentsIn(sheet: Sheet | undefined, space: Space): Generator<Moment, undefined> {
      if (sheet) yield* momentsOf(sheet, from, to);
      if (spare.length < MOST_SPARE_SPACES) spare.push(space.reset());
    }
    for (const part of open) {
      const space = spare.pop() ?? new Space();
      queue.add(momentsIn(this.reader.openSheet(part, wanted, space), space));
    }
    for (const chunk of [...chunks, undefined]) {
      for (const moment of queue.before(chunk?.start ?? Infinity)) {
        yield moment;
        if (turnIsOver()) await nextTurn();
      }
      if (turnIsOver()) await nextTurn();
      if (!chunk || this.isClosed) continue;
      const space = spare.pop() ?? new Space();
      this.reader.readSheet(node, chunk, { wanted }, space, (sheet) => queue.add(momentsIn(sheet, space)));
    }
  }

  extent(): Extent {
    const states = this.#shelves.states();
    const keptFrom = ({ shelf }: Tier): number => states[shelf]!.keptFrom ?? -Infinity;
    return {
      earliest: Math.min(states[FRESH.shelf]!.earliest ?? Infinity, this.#startedAt),
      keptFrom: { raw: keptFrom(RAW), minutes: keptFrom(MINUTES), hours: keptFrom(HOURS) },
    };
  }

  /** Hands one node's history to the node that replaces it. Call it inside a write. */
  reassign(from: NodeId, to: NodeId): void {
    if (from === to) return;
    this.#core.database.run("UPDATE history_chunks SET node = ? WHERE node = ?", to, from);
    this.#ledger.reassign(from, to);
    this.forget(from);
  }

  /** Hides a node's history at once and deletes it soon. Call it inside a write. */
  forget(node: NodeId): void {
    this.#core.database.run("INSERT OR IGNORE INTO history_forgotten VALUES (?)", node);
    this.#ledger.forget(node);
  }

  /** Takes one small step of merging and of retention, and says whether another should follow at once. */
  tidy(steady = performance.now()): boolean {
    const isMerging = this.#merger.step(this.now());
    // Looking for something to delete costs about as much as a slice of merging, so it is not done after each.
    if (this.#isRetaining || !isMerging || ++this.#stepsSinceRetention % 64 === 0) {
      this.#isRetaining = this.#retention.step(this.now(), steady);
    }
    return isMerging || this.#isRetaining;
  }

  close(): void {
    this.isClosed = true;
    clearTimeout(this.#timer);
    this.thread.close();
  }

  #reportDamage(node: NodeId, chunk: Listed, error: unknown): void {
    const [start, end] = [chunk.start, chunk.end].map((time) => new Date(time).toISOString());
    const name = this.#core.fleet.get(node)?.name ?? `node ${node}`;
    this.#log.error(`the history of ${name} from ${start} to ${end} is damaged and left out: ${messageOf(error)}`);
  }

  /** A segment that can never be stored is dropped, or its node would send it for ever and hold up all others. */
  #draft({ node, boot }: ReceivedSegment, part: UnstoredPart): Draft | undefined {
    try {
      if (!Number.isFinite(boot)) throw new RangeError("its boot id is not a number");
      const sheet = sheetOfSegment(part, everySeries, this.#space.reset());
      if (sheet.times.length === 0) return undefined;
      for (const work = draftRawChunk(sheet, false); ;) {
        const result = work.next();
        if (result.done) return result.value;
      }
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      this.#log.warn(`history drops a segment of node ${node}: ${error.message}`);
      return undefined;
    }
  }

  #tidyIn(delayMs: number): void {
    this.#timer = setTimeout(() => {
      let more = false;
      try {
        more = this.tidy();
      } catch (error) {
        this.#log.error(`cannot merge or delete old history: ${messageOf(error)}`);
      }
      this.#tidyIn(more ? this.#nextPause() : TIDY_EVERY_MS);
    }, delayMs).unref();
  }
}
