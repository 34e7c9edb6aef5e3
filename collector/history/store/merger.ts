import type { Log } from "../../../shared/log.ts";
import { messageOf } from "../../../shared/refusal.ts";
import type { Database } from "../../storage/database.ts";
import { Envelope, type Draft } from "../codec/envelope.ts";
import { draftRawChunk, readRawChunk } from "../codec/raw-chunk.ts";
import { Space } from "../codec/space.ts";
import { draftTierChunk, readTierChunk } from "../codec/tier-chunk.ts";
import { fold } from "../fold.ts";
import { everySeries, joinSheets, type Sheet } from "../sheet.ts";
import { Summary } from "../summary.ts";
import { FRESH, HOURS, MINUTES, RAW, SHELVES, type Tier } from "../tiers.ts";
import type { ChunkRow, Shelves } from "./shelves.ts";

/** It bounds the memory of a merge, and the pause when a query decodes the result. */
const MOST_WEIGHT = 500_000;
const MOST_MERGED = 256;
/** For each number of a fresh chunk. */
const MOST_QUIET_BYTES = 0.5;
const SLICE_MS = 4;
const LONGEST_WAIT_MS = Math.max(...SHELVES.flatMap(({ mergeEveryMs }) => mergeEveryMs));

interface Product {
  tier: Tier;
  level: number;
  draft: Draft;
}

/** Of a node's chunks that are due, from the earliest, those that make one chunk. */
function batchOf(rows: readonly ChunkRow[]): ChunkRow[] {
  const first = rows[0]!;
  const tier = SHELVES[first.shelf]!;
  let weight = first.weight;
  const end = rows.findIndex((row, at) => {
    if (at === 0) return false;
    const overlaps = tier === FRESH && row.start < rows[at - 1]!.end;
    const isFar = row.end - first.start > 1.5 * tier.mergeEveryMs[first.level]!;
    return overlaps || isFar || (weight += row.weight) > MOST_WEIGHT;
  });
  return rows.slice(0, end < 0 ? undefined : end);
}

/** In a busy machine's chunk, noise takes so much that what adaptive codes save would not be worth their time. */
const isQuiet = (fresh: readonly ChunkRow[]): boolean =>
  fresh.reduce((room, { weight, size }) => room + MOST_QUIET_BYTES * weight - size, 0) > 0;

/**
 * Merges small chunks into long ones. Fresh chunks are folded into the minute and hour tiers by the same transaction
 * that takes them away, so each reading is counted there exactly once, however late it came and wherever a crash falls.
 */
export class Merger {
  readonly #database: Database;
  readonly #log: Log;
  readonly #shelves: Shelves;
  readonly #space = new Space();
  #job: { rows: ChunkRow[]; work: Generator<void, Product[]> } | undefined;
  /** After a merge has failed, its chunks are tried one by one, so that only a damaged one is set aside. */
  #toTryAlone = 0;

  constructor(database: Database, log: Log, shelves: Shelves) {
    this.#database = database;
    this.#log = log;
    this.#shelves = shelves;
  }

  /** Works for a moment, and says whether it should go on at once. */
  step(now: number): boolean {
    const job = (this.#job ??= this.#nextJob(now));
    if (!job) return false;
    let products: Product[] | undefined;
    try {
      for (const until = performance.now() + SLICE_MS; !products;) {
        const result = job.work.next();
        if (result.done) products = result.value;
        else if (performance.now() > until) return true;
      }
    } catch (error) {
      this.#job = undefined;
      if (job.rows.length === 1) return this.#setAside(job.rows[0]!, error, now);
      this.#toTryAlone = job.rows.length;
      return true;
    }
    this.#job = undefined;
    return this.#replace(job.rows, () => {
      for (const { tier, level, draft } of products) this.#shelves.add(job.rows[0]!.node, tier, level, draft, now);
    });
  }

  #nextJob(now: number): { rows: ChunkRow[]; work: Generator<void, Product[]> } | undefined {
    // What is due further ahead than anything waits was stored while the clock was wrong.
    const first =
      this.#shelves.select("WHERE due <= ? ORDER BY due LIMIT 1", now)[0] ??
      this.#shelves.select("WHERE due > ? LIMIT 1", now + LONGEST_WAIT_MS)[0];
    if (!first) return undefined;
    const clause = `INDEXED BY history_by_due WHERE due = ? AND node = ? AND shelf = ? AND level = ?
                    ORDER BY end LIMIT ${MOST_MERGED}`;
    const due = this.#shelves.select(clause, first.due, first.node, first.shelf, first.level);
    const rows = this.#toTryAlone > 0 && this.#toTryAlone-- ? due.slice(0, 1) : batchOf(due);
    const chunks = rows.map((row) => this.#shelves.bytesOf(row));
    const tier = SHELVES[first.shelf]!;
    return {
      rows,
      work: tier === FRESH ? this.#seal(chunks, isQuiet(rows)) : this.#merge(chunks, tier, first.level + 1),
    };
  }

  *#seal(chunks: readonly Uint8Array[], mayAdapt: boolean): Generator<void, Product[]> {
    const space = this.#space.reset();
    const sheets: Sheet[] = [];
    for (const bytes of chunks) {
      sheets.push(
        readRawChunk(new Envelope({ bytes }), (id) => this.#shelves.names.layouts.get(id), everySeries, space),
      );
      yield;
    }
    const sheet = joinSheets(sheets, space);
    const raw = { tier: RAW, level: 0, draft: yield* draftRawChunk(sheet, true, mayAdapt) };
    const minutes = yield* fold(sheet, MINUTES.stepMs);
    if (minutes.size === 0) return [raw];
    const hours = new Map([...minutes].map(([name, summary]) => [name, summary.inSteps(HOURS.stepMs)]));
    return [
      raw,
      { tier: MINUTES, level: 0, draft: yield* draftTierChunk(minutes, MINUTES.stepMs, false) },
      { tier: HOURS, level: 0, draft: yield* draftTierChunk(hours, HOURS.stepMs, false) },
    ];
  }

  *#merge(chunks: readonly Uint8Array[], tier: Tier, level: number): Generator<void, Product[]> {
    const names = this.#shelves.names.series;
    const summaries = new Map<string, Summary>();
    const all = { from: -Infinity, to: Infinity, stepMs: tier.stepMs, extremes: true };
    const byId = new Map<number, Summary>();
    const summaryOf = (id: number, isWords: boolean): Summary => {
      if (!byId.has(id)) {
        const name = JSON.stringify(names.get(id));
        if (!summaries.has(name)) summaries.set(name, new Summary(isWords));
        byId.set(id, summaries.get(name)!);
      }
      return byId.get(id)!;
    };
    for (const bytes of chunks) {
      readTierChunk(new Envelope({ bytes }), tier.stepMs, all, () => true, summaryOf);
      yield;
    }
    return [{ tier, level, draft: yield* draftTierChunk(summaries, tier.stepMs, level === tier.mergeEveryMs.length) }];
  }

  /** Keeps a chunk as it is for good, where queries report it and retention finds it. */
  #setAside(row: ChunkRow, error: unknown, now: number): boolean {
    const [start, end] = [row.start, row.end].map((time) => new Date(time).toISOString());
    this.#log.error(`cannot merge the history of node ${row.node} from ${start} to ${end}: ${messageOf(error)}`);
    const tier = row.shelf === FRESH.shelf ? RAW : SHELVES[row.shelf]!;
    const bytes = this.#shelves.bytesOf(row);
    return this.#replace([row], () => this.#shelves.put({ ...row, level: tier.mergeEveryMs.length }, tier, bytes, now));
  }

  #replace(rows: readonly ChunkRow[], add: () => void): boolean {
    // While the work paused, they may have expired or gone to another node.
    if (!rows.every((row) => this.#shelves.has(row))) return true;
    return this.#shelves.adding(() =>
      this.#database.writeLightly(() => {
        for (const row of rows) this.#shelves.remove(row);
        add();
      }),
    );
  }
}
