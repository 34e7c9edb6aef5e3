import type { NodeState } from "../../shared/node.ts";
import type { Core, TreeControl } from "../core.ts";
import type { FleetNode } from "../fleet/fleet.ts";
import type { Slots } from "../slots.ts";
import type { Operation, PowerBook } from "./book.ts";
import type { Guards } from "./guards.ts";
import type { Lookout } from "./lookout.ts";
import type { Neighbours } from "./neighbours.ts";
import type { Settings } from "./settings.ts";
import type { Wiring } from "./wiring.ts";

/** All that the switching of a node works with. */
export interface Plant {
  core: Core;
  settings: Settings;
  book: PowerBook;
  wiring: Wiring;
  guards: Guards;
  neighbours: Neighbours;
  lookout: Lookout;
  /** For SSH logins and ipmitool processes. */
  slots: Slots;
  tree: TreeControl;
  /** The collector's `--address`. */
  address: string | undefined;
  /** Only a heartbeat makes a node with an agent `up`: for it, `up` and `down` hand the verdict back to the tree. */
  setState(node: FleetNode, state: Exclude<NodeState, "suspect" | "unknown">, reason: string): void;
  /** Has the node's agent report its cards and host keys. `maxAgeMs` is for the cards' settings. */
  askForReport(node: FleetNode, maxAgeMs?: number): Promise<unknown>;
}

/** One operation on its way. `signal` aborts when the collector stops or the node is removed. */
export interface Task {
  plant: Plant;
  node: FleetNode;
  operation: Operation;
  signal: AbortSignal;
  /** Throws `Reconsider` if the gate would no longer let it through. Call it just before the step that counts. */
  confirm(): void;
}

/** Nothing was done, and the gate is to decide afresh. */
export class Reconsider extends Error {}
