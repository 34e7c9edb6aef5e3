import { statSync } from "node:fs";
import { readCollectorConfig } from "../../../collector/config.ts";
import { Roster } from "../../../collector/fleet/roster.ts";
import { History } from "../../../collector/history/history.ts";
import { SEGMENT_FRAMES } from "../../history/generated.ts";
import { openCore } from "../../support/core.ts";
import type { NodeData } from "./data.ts";

export const SEGMENT_MS = 1000 * SEGMENT_FRAMES;
/** What 10,000 nodes close in the 100 ms between two commits. */
const SEGMENTS_PER_COMMIT = 8;
const HOUR_MS = 3_600_000;

/** A collector's database that is filled as time would fill it, with the merges and retention that fall due. */
export class LoadedStore {
  readonly #path: string;
  readonly #core: ReturnType<typeof openCore>;
  readonly #history: History;
  #now = 0;

  constructor(path: string) {
    this.#path = path;
    this.#core = openCore(path);
    const { history: config } = readCollectorConfig(undefined);
    this.#history = new History(this.#core, { config, path, open: () => [], clock: () => this.#now });
  }

  /** Lists nodes n1, n2 and so on, for a collector that is to serve this database. */
  declare(count: number): void {
    const roster = new Roster(this.#core, readCollectorConfig(undefined));
    for (let id = 1; id <= count; id++) roster.declare(`n${id}`, { domain: "lab", addresses: [] });
  }

  /** The nodes get ids from 1. */
  load(nodes: readonly NodeData[]): void {
    const all = nodes
      .flatMap(({ segments, offsetMs }, index) =>
        segments.map((bytes, at) => {
          const span = { boot: 1e14 + index, first: at * SEGMENT_FRAMES + 1, last: (at + 1) * SEGMENT_FRAMES };
          return { node: index + 1, ...span, offsetMs, bytes, closesAt: offsetMs + (at + 1) * SEGMENT_MS };
        }),
      )
      .sort((a, b) => a.closesAt - b.closesAt);
    for (let at = 0, tidiedAt = 0; at < all.length; at += SEGMENTS_PER_COMMIT) {
      const some = all.slice(at, at + SEGMENTS_PER_COMMIT);
      this.#now = some.at(-1)!.closesAt;
      if (!this.#history.store(some)) throw new Error(this.#core.database.fault);
      if (this.#now - tidiedAt < 2000) continue;
      while (this.#history.tidy());
      tidiedAt = this.#now;
    }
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
}
