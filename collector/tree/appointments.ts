import type { KeyObject } from "node:crypto";
import type { NodeId } from "../../shared/node.ts";
import { signSuccession } from "../../shared/wire/signed.ts";
import type { Core } from "../core.ts";
import type { Candidate, CellRecord } from "./election.ts";

export interface ElectionDetail {
  domain: string;
  cell: string;
  epoch: number | null;
  aggregator: string | null;
  cause: string;
  candidates: {
    node: string;
    alpha: number | null;
    mse: number | null;
    forecast: number | null;
    leftOut: string | null;
  }[];
}

/** Stores, signs and reports what the election decides. */
export class Appointments {
  readonly #core: Core;
  readonly #key: KeyObject;
  readonly #signed = new WeakMap<CellRecord, Uint8Array>();

  constructor(core: Core, key: KeyObject) {
    this.#core = core;
    this.#key = key;
    core.database.migrate("cells", ["CREATE TABLE cells (cell TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT"]);
  }

  load(): CellRecord[] {
    const rows = this.#core.database.all<{ record: string }>("SELECT record FROM cells");
    return rows.map(({ record }) => JSON.parse(record) as CellRecord);
  }

  /** Stored before it is handed out, so that a restart reuses no epoch. A full disk must not stop a failover, though. */
  store(record: CellRecord): void {
    const { database } = this.#core;
    database.writeSoon(`cell ${record.cell}`, () => {
      database.run("INSERT OR REPLACE INTO cells VALUES (?, ?)", record.cell, JSON.stringify(record));
    });
    database.flush();
  }

  signed(record: CellRecord): Uint8Array {
    let signed = this.#signed.get(record);
    if (!signed) {
      const holders = record.terms.map((term) => ({
        ...term,
        addresses: [...(this.#core.fleet.get(term.node)?.addresses ?? [])],
      }));
      this.#signed.set(record, (signed = signSuccession(this.#key, { ...record, holders })));
    }
    return signed;
  }

  report({ domain, cell, terms: [sitting] }: CellRecord, cause: string, candidates: readonly Candidate[]): void {
    const nameOf = (node: NodeId): string => this.#core.fleet.get(node)?.name ?? `node ${node}`;
    const detail: ElectionDetail = {
      domain,
      cell,
      cause,
      epoch: sitting?.epoch ?? null,
      aggregator: sitting ? nameOf(sitting.node) : null,
      candidates: candidates.map(({ node, forecast, leftOut = null }) => {
        return { node: nameOf(node), alpha: null, mse: null, forecast: null, ...forecast, leftOut };
      }),
    };
    const outcome = sitting
      ? `${detail.aggregator} is the aggregator of ${cell} in epoch ${sitting.epoch}`
      : `${cell} has no aggregator`;
    this.#core.events.record({ kind: "election", node: sitting?.node, message: `${outcome}: ${cause}`, detail });
  }
}
