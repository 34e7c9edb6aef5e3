import { createHash } from "node:crypto";
import type { Layout } from "../../shared/series.ts";
import { layoutFromText, layoutText } from "../../shared/wire/layouts.ts";
import type { Database } from "../storage/database.ts";

/** A layout's row promises to outlive every chunk up to a position. Promising this far ahead saves most updates. */
const LEASE_BYTES = 64 * 1024 * 1024;
const MOST_REMEMBERED_SERIES = 500_000;

const digestOf = (text: string): Buffer => createHash("sha256").update(text).digest().subarray(0, 16);

/** Each layout once, for all the chunks and nodes that have it. */
export class LayoutStore {
  readonly #database: Database;
  #leases = new WeakMap<Layout, { id: number; until: number }>();
  readonly #byId = new Map<number, Layout>();
  #rememberedSeries = 0;

  constructor(database: Database) {
    this.#database = database;
  }

  /** The id of a layout for the chunk at `position`. Call it inside a write. */
  idOf(layout: Layout, position: number): number {
    const lease = this.#leases.get(layout);
    if (lease && position <= lease.until) return lease.id;
    const text = layoutText(layout);
    const until = position + LEASE_BYTES;
    const { id } = this.#database.get<{ id: number }>(
      `INSERT INTO history_layouts (digest, until, text) VALUES (?, ?, ?)
       ON CONFLICT (digest) DO UPDATE SET until = excluded.until, text = excluded.text RETURNING id`,
      digestOf(text),
      until,
      text,
    )!;
    this.#leases.set(layout, { id, until });
    return id;
  }

  /** Call it after a write that failed, whose ids were never stored. */
  rolledBack(): void {
    this.#leases = new WeakMap();
  }

  /** It throws at damage. */
  get(id: number): Layout {
    let layout = this.#byId.get(id);
    if (layout) return layout;
    const sql = "SELECT digest, text FROM history_layouts WHERE id = ?";
    const row = this.#database.get<{ digest: Uint8Array; text: string }>(sql, id);
    if (!row || !digestOf(row.text).equals(row.digest)) throw new RangeError("its list of series is lost");
    layout = layoutFromText(row.text);
    if ((this.#rememberedSeries += 1 + layout.series.length) > MOST_REMEMBERED_SERIES) {
      this.#byId.clear();
      this.#rememberedSeries = 0;
    }
    this.#byId.set(id, layout);
    return layout;
  }

  /** Drops the layouts that only chunks before `position` used. Call it inside a write. */
  prune(position: number): void {
    this.#database.run("DELETE FROM history_layouts WHERE until < ?", position);
  }
}
