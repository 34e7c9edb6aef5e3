import { statfsSync } from "node:fs";
import { dirname } from "node:path";
import { formatDuration } from "../../shared/duration.ts";
import type { Core } from "../core.ts";
import type { SqlValue } from "../storage/database.ts";
import type { ChunkStore } from "./chunk-store.ts";
import type { HistoryConfig } from "./config.ts";
import { sizeLimit, trustClock, type TrustedClock } from "./limits.ts";

const CHUNKS_PER_STEP = 200;
const PAGES_PER_STEP = 256;
const SAVE_CLOCK_EVERY_MS = 3_600_000;

/** Deletes what is too old, too much or of removed nodes, in steps that are too small to delay anything. */
export class Retention {
  readonly #core: Core;
  readonly #chunks: ChunkStore;
  readonly #config: HistoryConfig;
  readonly #folder: string;
  #clock: TrustedClock | undefined;
  #savedTime: number | undefined;
  #toldOfLimit = false;

  constructor(core: Core, chunks: ChunkStore, config: HistoryConfig, path: string) {
    this.#core = core;
    this.#chunks = chunks;
    this.#config = config;
    this.#folder = dirname(path);
    const state = core.database.get<{ trustedTime: number | null }>("SELECT trustedTime FROM history_state");
    this.#savedTime = state?.trustedTime ?? undefined;
  }

  /** Takes one step, and says whether another should follow at once. */
  step(wall: number, steady: number): boolean {
    const { database } = this.#core;
    const pragma = (name: string): number => database.get<Record<string, number>>(`PRAGMA ${name}`)![name]!;
    const fileBytes = pragma("page_count") * pragma("page_size");
    const usedBytes = fileBytes - pragma("freelist_count") * pragma("page_size");
    const { bavail, bsize } = statfsSync(this.#folder);
    const limit = sizeLimit(this.#config, { fileBytes, freeBytes: bavail * bsize });

    let doomed: { position: number }[] = this.#select("WHERE node IN history_forgotten");
    if (doomed.length === 0) {
      doomed = this.#select("WHERE end < ? ORDER BY end", this.#trustedTime(wall, steady) - this.#config.keep);
    }
    if (doomed.length === 0 && usedBytes > limit) doomed = this.#oldest(usedBytes - limit, limit, wall);
    if (doomed.length > 0) {
      const written = database.write(() => {
        for (const { position } of doomed) this.#chunks.remove(position);
        database.run(
          "DELETE FROM history_forgotten AS gone WHERE NOT EXISTS (SELECT 1 FROM history_chunks WHERE node = gone.node)",
        );
      });
      return written && doomed.length === CHUNKS_PER_STEP;
    }

    // Free pages are soon used again. They go back to the disk only when the file is far larger than it needs to be.
    const wanted = Math.min(1.25 * usedBytes, 1.02 * (this.#config.maxSize ?? Infinity));
    if (fileBytes - Math.max(wanted, usedBytes) < PAGES_PER_STEP * pragma("page_size")) return false;
    return database.write(() => database.all(`PRAGMA incremental_vacuum(${PAGES_PER_STEP})`));
  }

  #select(clause: string, ...values: SqlValue[]): { position: number; length: number; end: number }[] {
    const sql = `SELECT position, length, end FROM history_chunks ${clause} LIMIT ${CHUNKS_PER_STEP}`;
    return this.#core.database.all(sql, ...values);
  }

  #oldest(excess: number, limit: number, wall: number): { position: number }[] {
    const oldest = this.#select("ORDER BY position").filter(({ length }) => (excess -= length) + length > 0);
    if (oldest[0] && !this.#toldOfLimit) {
      this.#toldOfLimit = true;
      const message =
        `history has reached its limit of ${Math.round(limit / 1e6)} MB, so it reaches back ` +
        `${formatDuration(wall - oldest[0].end)} and not ${formatDuration(this.#config.keep)}; ` +
        "to keep more, raise history.maxSize or give the data folder more room";
      this.#core.events.record({ kind: "history", message }, "warn");
    }
    return oldest;
  }

  #trustedTime(wall: number, steady: number): number {
    const { database } = this.#core;
    const { time } = (this.#clock = trustClock(this.#clock ?? { time: this.#savedTime ?? wall }, wall, steady));
    if (Math.abs(time - (this.#savedTime ?? -Infinity)) > SAVE_CLOCK_EVERY_MS) {
      this.#savedTime = time;
      database.writeSoon("history clock", () => database.run("UPDATE history_state SET trustedTime = ?", time));
    }
    return time;
  }
}
