import type { CommandResult, PowerAction } from "../../shared/action.ts";
import type { NodeId } from "../../shared/node.ts";
import type { PowerReport } from "../../shared/power/notes.ts";
import type { Terms } from "../actions/switchboard.ts";
import type { FleetNode } from "../fleet/fleet.ts";
import type { Database } from "../storage/database.ts";

/** The latest action that the gate let through to a node. */
export interface Operation {
  key: string;
  action: PowerAction;
  terms: Terms;
  /** The step that must not be repeated may have been taken. It is on disk before that step. */
  committed: boolean;
  /** The node's `machineBoot` at that moment. */
  boot?: string;
  result?: Pick<CommandResult, "status" | "reason">;
}

/** What is known of a node's power. Times are Unix ms. */
export interface PowerRecord {
  report?: PowerReport;
  operation?: Operation;
  hold?: { until: number; by: string };
  /** When a wake signal last went out, until the node is up. */
  signalledAt?: number;
  wakeFailedAt?: number;
  bootMs?: number;
  /** A magic packet has woken it, which makes up for a card whose setting cannot be read. */
  wokeByPacket?: boolean;
  /** It was off, and has not been up since, though it may have answered: a dual-boot PC in its other system. */
  wasOff?: boolean;
  /** Its `machineBoot` when it went down, until it is up. Another boot shows that it had lost its power. */
  downInBoot?: string;
}

export class PowerBook {
  readonly #database: Database;
  readonly #records = new Map<NodeId, PowerRecord>();

  constructor(database: Database) {
    this.#database = database;
    database.migrate("power", ["CREATE TABLE power_nodes (node INTEGER PRIMARY KEY, record TEXT NOT NULL) STRICT"]);
    for (const { node, record } of database.all<{ node: NodeId; record: string }>("SELECT * FROM power_nodes")) {
      this.#records.set(node, JSON.parse(record) as PowerRecord);
    }
  }

  of(node: NodeId): Readonly<PowerRecord> {
    return this.#records.get(node) ?? {};
  }

  change(node: NodeId, changes: PowerRecord): void {
    const record = { ...this.of(node), ...changes };
    this.#records.set(node, record);
    this.#database.writeSoon(`power ${node}`, () => {
      this.#database.run("INSERT OR REPLACE INTO power_nodes VALUES (?, ?)", node, JSON.stringify(record));
    });
  }

  /** Keeps a node on for a time. A hold that lasts longer stays, unless this one `shortens` it. */
  hold(node: NodeId, forMs: number, by: string, shortens = false): void {
    const until = Date.now() + forMs;
    if (shortens || until > (this.of(node).hold?.until ?? 0)) this.change(node, { hold: { until, by } });
  }

  /** The operation that is being carried out, if one is. */
  underway(node: NodeId): Operation | undefined {
    const { operation } = this.of(node);
    return operation?.result ? undefined : operation;
  }

  /** Puts on disk that a node's operation is about to take its one step, or throws. */
  commit({ id, machineBoot }: FleetNode): void {
    this.change(id, { operation: { ...this.of(id).operation!, committed: true, boot: machineBoot } });
    if (!this.#database.flush()) throw new Error(`the journal cannot be written: ${this.#database.fault}`);
  }

  remove(node: NodeId): void {
    this.#records.delete(node);
    this.#database.writeSoon(`power ${node}`, () => this.#database.run("DELETE FROM power_nodes WHERE node = ?", node));
  }
}
