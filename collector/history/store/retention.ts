import { statfsSync } from "node:fs";
import { dirname } from "node:path";
import { formatDuration } from "../../../shared/duration.ts";
import type { Core } from "../../core.ts";
import type { HistoryConfig } from "../config.ts";
import { FRESH, HOURS, MINUTES, RAW, SHELVES, TIERS, type Tier } from "../tiers.ts";
import { sizeLimit, trustClock, type TrustedClock } from "./limits.ts";
import type { ChunkRow, Shelves } from "./shelves.ts";

const ROWS_PER_STEP = 100;
const BYTES_PER_STEP = 2_000_000;
const PAGES_PER_STEP = 256;
const SAVE_CLOCK_EVERY_MS = 3_600_000;

/** Deletes what is too old, too much or of removed nodes, in steps that are too small to delay anything. */
export class Retention {
  readonly #core: Core;
  readonly #shelves: Shelves;
  readonly #config: HistoryConfig;
  readonly #folder: string;
  #clock: TrustedClock | undefined;
  #savedTime: number | undefined;
  readonly #toldOfLimit = new Set<Tier>();
  /** Chunks have gone, whose names may be needed no longer. */
  #mayHaveSpareNames = false;

  constructor(core: Core, shelves: Shelves, config: HistoryConfig, path: string) {
    this.#core = core;
    this.#shelves = shelves;
    this.#config = config;
    this.#folder = dirname(path);
    const state = core.database.get<{ trustedTime: number | null }>("SELECT trustedTime FROM history_state");
    this.#savedTime = state?.trustedTime ?? undefined;
  }

  /** Takes one step, and says whether another should follow at once. */
  step(wall: number, steady: number): boolean {
    const { database } = this.#core;
    const removed = database.get<{ node: number }>("SELECT node FROM history_forgotten");
    if (removed) return this.#forget(removed.node);

    const now = this.#trustedTime(wall, steady);
    for (const tier of TIERS) {
      const expired = this.#oldest(tier, now - this.#config.keep[tier.name], Infinity);
      if (expired.length > 0) return this.#expire(tier, expired, wall);
    }
    if (this.#mayHaveSpareNames) return database.writeLightly(() => this.#pruneNames());

    const pragma = (name: string): number => database.get<Record<string, number>>(`PRAGMA ${name}`)![name]!;
    const fileBytes = pragma("page_count") * pragma("page_size");
    const usedBytes = fileBytes - pragma("freelist_count") * pragma("page_size");
    const { bavail, bsize } = statfsSync(this.#folder);
    const limit = sizeLimit(this.#config, { fileBytes, freeBytes: bavail * bsize });
    if (usedBytes > limit && this.#makeRoom(usedBytes - limit, limit, wall)) return true;

    // Free pages are soon used again. They go back to the disk only when the file is far larger than it needs to be.
    const wanted = Math.min(1.25 * usedBytes, 1.02 * (this.#config.maxSize ?? Infinity));
    if (fileBytes - Math.max(wanted, usedBytes) < PAGES_PER_STEP * pragma("page_size")) return false;
    return database.writeLightly(() => database.all(`PRAGMA incremental_vacuum(${PAGES_PER_STEP})`));
  }

  #oldest({ shelf }: Tier, before: number, bytes: number): ChunkRow[] {
    const rows = this.#shelves.select(`WHERE shelf = ? AND end < ? ORDER BY end LIMIT ${ROWS_PER_STEP}`, shelf, before);
    return firstBytes(rows, bytes);
  }

  #forget(node: number): boolean {
    const { database } = this.#core;
    const rows = firstBytes(this.#shelves.select(`WHERE node = ? LIMIT ${ROWS_PER_STEP}`, node), Infinity);
    this.#mayHaveSpareNames = true;
    return database.writeLightly(() => {
      for (const row of rows) this.#shelves.remove(row);
      if (rows.length === 0) database.run("DELETE FROM history_forgotten WHERE node = ?", node);
    });
  }

  #expire({ shelf }: Tier, rows: readonly ChunkRow[], wall: number): boolean {
    const { database } = this.#core;
    this.#mayHaveSpareNames = true;
    return database.writeLightly(() => {
      for (const row of rows) this.#shelves.remove(row);
      const sql = "UPDATE history_shelves SET keptFrom = max(coalesce(keptFrom, ?1), ?1) WHERE shelf = ?2";
      database.run(sql, Math.min(rows.at(-1)!.end + 1, wall), shelf);
    });
  }

  /** Takes from the tier that is furthest over its share. */
  #makeRoom(excess: number, limit: number, wall: number): boolean {
    const { database, events } = this.#core;
    const states = this.#shelves.states();
    const fullness = ({ name, share }: Tier): number =>
      SHELVES.reduce((size, each) => size + (each.name === name ? states[each.shelf]!.size : 0), 0) / share;
    const tier = TIERS.reduce((fullest, other) => (fullness(other) > fullness(fullest) ? other : fullest));
    const rows = this.#oldest(tier, Infinity, excess);
    if (rows.length === 0) {
      // Fresh chunks are never deleted, since no tier has their readings yet. They are merged early instead.
      const [fresh] = tier === RAW ? this.#oldest(FRESH, Infinity, 1) : [];
      if (!fresh || fresh.due === 0) return false;
      const sql = "UPDATE history_chunks SET due = 0 WHERE node = ? AND shelf = ?";
      return database.writeLightly(() => database.run(sql, fresh.node, fresh.shelf));
    }
    if (!this.#toldOfLimit.has(tier)) {
      this.#toldOfLimit.add(tier);
      const message =
        `history has reached its limit of ${Math.round(limit / 1e6)} MB, so its tier "${tier.name}" reaches back ` +
        `${formatDuration(wall - rows[0]!.end)} and not ${formatDuration(this.#config.keep[tier.name])}; ` +
        "to keep more, raise history.maxSize or give the data folder more room";
      events.record({ kind: "history", message }, "warn");
    }
    return this.#expire(tier, rows, wall);
  }

  #pruneNames(): void {
    const { layouts, series } = this.#shelves.names;
    const earliestEnd = (tiers: readonly Tier[]): number =>
      Math.min(
        ...tiers.map(
          ({ shelf }) => this.#shelves.select("WHERE shelf = ? ORDER BY end LIMIT 1", shelf)[0]?.end ?? Infinity,
        ),
      );
    const pruned = [
      layouts.prune(earliestEnd([FRESH, RAW]), ROWS_PER_STEP),
      series.prune(earliestEnd([MINUTES, HOURS]), ROWS_PER_STEP),
    ];
    this.#mayHaveSpareNames = pruned.includes(ROWS_PER_STEP);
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

/** As many rows as free this many bytes, or as one step may. */
function firstBytes(rows: readonly ChunkRow[], bytes: number): ChunkRow[] {
  let left = Math.min(bytes, BYTES_PER_STEP);
  return rows.filter(({ size }) => (left -= size) + size > 0);
}
