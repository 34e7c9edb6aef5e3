import type { Checkup, DiskSight } from "../../shared/doctor/checkup.ts";
import type { Answer } from "../../shared/net/reach.ts";
import type { NodeState } from "../../shared/node.ts";
import type { Knock } from "../../shared/power/look.ts";
import type { Card } from "../../shared/power/notes.ts";

/** A look that the time ran out for. */
export type Late = "late";

export interface WakeSight {
  /** As they are to be woken, with the config's word on them. Only those with a MAC. */
  cards: readonly Card[];
  /** As its agent reads them. */
  reported: readonly Card[];
  /** The gate's reason, if nothing could wake it. */
  unwakeable: string | undefined;
  /** Missing without a BMC. */
  bmc?: { fault?: string } | Late | undefined;
}

export type LoginSight =
  | { state: "no-key" }
  | {
      state: "works" | "logs-in" | "unreachable" | "distrusted" | "rejected" | "no-status" | "no-sudo";
      reason?: string;
      key: string;
    };

/** What the collector found of one node. A look that does not apply to it is missing. */
export interface NodeSight {
  name: string;
  state: NodeState;
  stateReason: string;
  agentless: boolean;
  approved: boolean;
  /** Who would switch it off: a pool, only people and rules, or nobody. */
  switchedBy: "pool" | "request" | "nobody";
  skewMs: number | undefined;
  /** No node of its cell serves as aggregator. */
  lacksAggregator?: boolean;
  ports?: { tcp: Knock; udp: Answer } | Late | undefined;
  checkup?: Checkup | "unanswered" | Late | undefined;
  wake?: WakeSight | undefined;
  login?: LoginSight | Late | undefined;
}

export interface FleetSight {
  port: number;
  viewFault: string | undefined;
  disk: DiskSight;
  /** Why the database's last write failed, if it did. */
  writeFault: string | undefined;
  /** Of every node that reports, also when only some are examined. */
  skewsMs: readonly number[];
  nodes: readonly NodeSight[];
}
