import type { NodeId } from "../../shared/node.ts";
import type { Wish } from "./moves.ts";

/** A fixed word and a sentence. `final` says that waiting will not help. */
export interface Delay {
  code: string;
  reason: string;
  final?: boolean;
}

/** The workload managers as the gate sees them. */
export interface Managers {
  /** What keeps a node from being as `wish` has it in all of its managers, if anything does. */
  delay(node: string, wish: Wish): Delay | undefined;
  /** The gate wants something else of a node. */
  changed(): void;
}

/** The gate as the pools see it, in the matter of cordons. */
export interface CordonLine {
  /** What a `cordon` or `drain`, or a person's or a rule's shutdown or reboot, asks of the node. */
  wishOf(node: NodeId): Wish | undefined;
  /** Whether a person's request has been decided for only some of its nodes so far. */
  isMidway(): boolean;
  connect(managers: Managers): void;
  /** A manager has answered. */
  progressed(): void;
}
