import { createHash } from "node:crypto";
import { deflateRawSync, inflateRawSync } from "node:zlib";
import type { Statements } from "./read-only.ts";

/** A name's row promises to outlive every chunk that ends by a time. Promising this far ahead saves most updates. */
const LEASE_MS = 3_600_000;
const MOST_REMEMBERED_CHARACTERS = 8 * 1024 * 1024;

const digestOf = (text: string): Buffer => createHash("sha256").update(text).digest().subarray(0, 16);

/** The names of one kind, each stored once for all the chunks and nodes that have it. */
export class Names<Named> {
  readonly #database: Statements;
  readonly #kind: number;
  readonly #parse: (text: string) => Named;
  readonly #leases = new Map<string, { id: number; until: number }>();
  readonly #byId = new Map<number, Named>();
  #characters = 0;

  constructor(database: Statements, kind: number, parse: (text: string) => Named) {
    this.#database = database;
    this.#kind = kind;
    this.#parse = parse;
  }

  /** The id of a name for a chunk that ends at `end`. Call it inside a write. */
  idOf(text: string, end: number): number {
    let lease = this.#leases.get(text);
    if (lease && end <= lease.until) return lease.id;
    if (!lease) this.#remember(text);
    lease = this.#database.get<{ id: number; until: number }>(
      `INSERT INTO history_names (kind, digest, until, deflated) VALUES (?, ?, ?, ?)
       ON CONFLICT DO UPDATE SET until = max(until, excluded.until), deflated = excluded.deflated RETURNING id, until`,
      this.#kind,
      digestOf(text),
      end + LEASE_MS,
      // A probe whose series come and go, as the top processes do, would otherwise take more for names than for readings.
      deflateRawSync(text),
    )!;
    this.#leases.set(text, lease);
    return lease.id;
  }

  /** It throws at damage. */
  get(id: number): Named {
    let named = this.#byId.get(id);
    if (named) return named;
    const sql = "SELECT digest, deflated FROM history_names WHERE id = ?";
    const row = this.#database.get<{ digest: Uint8Array; deflated: Uint8Array }>(sql, id);
    const text = row ? inflateRawSync(row.deflated).toString() : "";
    if (!row || !digestOf(text).equals(row.digest)) throw new RangeError("its list of series is lost");
    this.#remember(text);
    this.#byId.set(id, (named = this.#parse(text)));
    return named;
  }

  /** Drops some names that only chunks which ended before `time` used, and says how many. Call it inside a write. */
  prune(time: number, most: number): number {
    const sql =
      "DELETE FROM history_names WHERE id IN (SELECT id FROM history_names WHERE kind = ? AND until < ? LIMIT ?)";
    const { changes } = this.#database.run(sql, this.#kind, time, most);
    if (changes > 0) this.#leases.clear();
    return changes;
  }

  /** Call it after a write that failed, whose ids were never stored. */
  forget(): void {
    this.#leases.clear();
    this.#byId.clear();
    this.#characters = 0;
  }

  #remember(text: string): void {
    if (this.#characters > MOST_REMEMBERED_CHARACTERS) this.forget();
    this.#characters += text.length;
  }
}
