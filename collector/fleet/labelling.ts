import { isDeepStrictEqual } from "node:util";
import { MOST_LABELS } from "../../shared/config/labels.ts";
import type { Labels, NodeId } from "../../shared/node.ts";
import { Refusal } from "../../shared/refusal.ts";
import type { Core } from "../core.ts";
import { inLots, lotsOf, mapInLots } from "../lots.ts";
import type { NodeRecord } from "./record.ts";
import type { Roster } from "./roster.ts";

export interface LabelChange {
  set: Labels;
  remove: readonly string[];
}

/** One lot of a change. A node that was already as wanted has no labels here, and is only put on record. */
interface Lot {
  actor: string;
  wording: string;
  nodes: { id: NodeId; labels?: Labels }[];
}

function changed({ name, labels }: NodeRecord, { set, remove }: LabelChange): Labels | undefined {
  const kept = Object.entries({ ...labels, ...set }).filter(([key]) => !remove.includes(key));
  if (kept.length > MOST_LABELS) throw new Refusal(`${name} would have too many labels; remove some`);
  const wanted = Object.fromEntries(kept);
  return isDeepStrictEqual(wanted, labels) ? undefined : wanted;
}

/**
 * Sets and removes labels. A change is stored in brief and takes effect on all its nodes at one moment. What takes
 * longer follows in lots, also after a crash: rewriting their records, telling the fleet's listeners, and the events.
 */
export class Labelling {
  readonly #core: Core;
  readonly #roster: Roster;
  #isClosed = false;

  /** Make it before anything reads the fleet's labels. */
  constructor(core: Core, roster: Roster) {
    this.#core = core;
    this.#roster = roster;
    const { database } = core;
    database.migrate("labelling", ["CREATE TABLE label_lots (id INTEGER PRIMARY KEY, lot TEXT NOT NULL) STRICT"]);
    for (const row of database.all<{ id: number; lot: string }>("SELECT id, lot FROM label_lots ORDER BY id")) {
      const lot = JSON.parse(row.lot) as Lot;
      this.#takeEffect(lot);
      this.#finish(row.id, lot);
    }
  }

  /** No other change of these nodes' labels may begin until it has ended. */
  async change(records: readonly NodeRecord[], change: LabelChange, actor: string): Promise<void> {
    const { database } = this.#core;
    const pairs = Object.entries(change.set).map((label) => label.join("="));
    const wording = [...pairs, ...change.remove.map((key) => `${key}-`)].join(" ");
    const nodes = await mapInLots(records, (record) => ({ id: record.id, labels: changed(record, change) }));
    this.#checkOpen();
    const lots = lotsOf(nodes).map((some): Lot => ({ actor, wording, nodes: some }));
    let rows: number[] = [];
    database.writeOrRefuse(() => {
      rows = lots.map((lot) => database.run("INSERT INTO label_lots (lot) VALUES (?)", JSON.stringify(lot)).id);
    });
    for (const lot of lots) this.#takeEffect(lot);
    await inLots(nodes, () => {
      this.#checkOpen();
      this.#finish(rows.shift()!, lots.shift()!);
      return [];
    });
  }

  close(): void {
    this.#isClosed = true;
  }

  #checkOpen(): void {
    if (this.#isClosed) throw new Refusal("the collector is stopping; all of the nodes are labelled, or none is");
  }

  #takeEffect({ nodes }: Lot): void {
    for (const { id, labels } of nodes) {
      const record = this.#roster.get(id);
      if (!record || !labels) continue;
      this.#roster.setLabels(record, labels);
      this.#core.fleet.untold.add(id);
    }
  }

  #finish(row: number, { actor, wording, nodes }: Lot): void {
    const { database, events, fleet } = this.#core;
    for (const { id, labels } of nodes) {
      fleet.untold.delete(id);
      const record = this.#roster.get(id);
      if (!record) continue;
      if (labels) {
        this.#roster.save(record);
        fleet.emit("change", fleet.get(id)!);
      }
      events.record({ kind: "node", node: id, actor, message: `${actor} labelled ${record.name}: ${wording}` });
    }
    database.writeSoon(`label lot ${row}`, () => database.run("DELETE FROM label_lots WHERE id = ?", row));
  }
}
