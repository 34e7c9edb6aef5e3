import { statSync } from "node:fs";
import { readCollectorConfig } from "../../../collector/config.ts";
import { Roster } from "../../../collector/fleet/roster.ts";
import type { Draft } from "../../../collector/history/codec/envelope.ts";
import { historyConfig } from "../../../collector/history/config.ts";
import { History } from "../../../collector/history/history.ts";
import type { ReceivedSegment } from "../../../collector/history/segment.ts";
import { Shelves } from "../../../collector/history/store/shelves.ts";
import type { Tier } from "../../../collector/history/tiers.ts";
import { SEGMENT_FRAMES } from "../../history/generated.ts";
import { openCore } from "../../support/core.ts";
import type { NodeData } from "./data.ts";

export const SEGMENT_MS = 1000 * SEGMENT_FRAMES;
/** What 10,000 nodes close in the 100 ms between two commits. */
const SEGMENTS_PER_COMMIT = 8;
const HOUR_MS = 3_600_000;

type Closed = ReceivedSegment & { closesAt: number };

/** The nodes get ids from 1. */
function* commitsOf(nodes: readonly NodeData[]): Generator<Closed[]> {
  const all = nodes
    .flatMap(({ segments, offsetMs }, index) =>
      segments.map((bytes, at) => {
        const span = { boot: 1e14 + index, first: at * SEGMENT_FRAMES + 1, last: (at + 1) * SEGMENT_FRAMES };
        return { node: index + 1, ...span, offsetMs, bytes, closesAt: offsetMs + (at + 1) * SEGMENT_MS };
      }),
    )
    .sort((a, b) => a.closesAt - b.closesAt);
  for (let at = 0; at < all.length; at += SEGMENTS_PER_COMMIT) yield all.slice(at, at + SEGMENTS_PER_COMMIT);
}

/** A collector's database that is filled as time would fill it, with the merges and retention that fall due. */
export class LoadedStore {
  readonly #path: string;
  readonly #core: ReturnType<typeof openCore>;
  readonly #history: History;
  #now = 0;

  constructor(path: string, settings?: unknown) {
    this.#path = path;
    this.#core = openCore(path);
    const config = historyConfig.parse(settings);
    this.#history = new History(this.#core, { config, path, open: () => [], clock: () => this.#now });
  }

  /** Lists nodes n1, n2 and so on, for a collector that is to serve this database. */
  declare(count: number): void {
    const roster = new Roster(this.#core, readCollectorConfig(undefined));
    for (let id = 1; id <= count; id++) roster.declare(`n${id}`, { domain: "lab", addresses: [] });
  }

  load(nodes: readonly NodeData[]): void {
    let tidiedAt = 0;
    for (const segments of commitsOf(nodes)) {
      this.#store(segments);
      if (this.#now - tidiedAt < 2000) continue;
      while (this.#history.tidy());
      tidiedAt = this.#now;
    }
  }

  /** Stores after every tenth step of tidying, until that is done, and gives how long each took. */
  loadWhileTidying(nodes: readonly NodeData[]): { tidyMs: number[]; storeMs: number[] } {
    const times = { tidyMs: [] as number[], storeMs: [] as number[] };
    for (const segments of commitsOf(nodes)) {
      let began = performance.now();
      this.#store(segments);
      times.storeMs.push(performance.now() - began);
      for (let step = 0; step < 10; step++) {
        began = performance.now();
        const hasMore = this.#history.tidy();
        times.tidyMs.push(performance.now() - began);
        if (!hasMore) return times;
      }
    }
    throw new Error("the segments ran out before tidying was done");
  }

  /** Gives the first nodes each this final chunk. */
  shelve(nodes: number, tier: Tier, draft: Draft): void {
    const shelves = new Shelves(this.#core.database);
    this.#core.database.writeLightly(() => {
      for (let node = 1; node <= nodes; node++) shelves.add(node, tier, tier.mergeEveryMs.length, draft, draft.end);
    });
  }

  chunksBefore(time: number): number {
    const sql = "SELECT count(*) AS chunks FROM history_chunks WHERE end < ?";
    return this.#core.database.get<{ chunks: number }>(sql, time)!.chunks;
  }

  /** Does every merge that is still to come, and gives the size of the database file. */
  compact(): number {
    for (let hours = 0; hours < 8 * 24; hours += 0.5) {
      this.#now += HOUR_MS / 2;
      while (this.#history.tidy());
    }
    const { database } = this.#core;
    database.write(() => database.all("PRAGMA incremental_vacuum"));
    database.get("PRAGMA wal_checkpoint(TRUNCATE)");
    return statSync(this.#path).size;
  }

  close(): void {
    this.#history.close();
    this.#core.database.close();
  }

  #store(segments: readonly Closed[]): void {
    this.#now = segments.at(-1)!.closesAt;
    if (!this.#history.store(segments)) throw new Error(this.#core.database.fault);
  }
}
