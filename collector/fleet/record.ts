import type { Labels, NodeId, NodeState } from "../../shared/node.ts";
import type { Description } from "../../shared/wire/description.ts";

/** What the database holds of a node. */
export interface NodeRecord {
  id: NodeId;
  name: string;
  /** An operator chose the name, so it no longer follows the host's. */
  named: boolean;
  cell: string;
  /** Set by an operator. */
  labels: Labels;
  approved: boolean;
  /** What it said of itself when it joined or was last approved, if it has said otherwise since. */
  vouched?: Pick<Description, "name" | "domain" | "labels"> | undefined;
  /** The node whose identity it joined with, in place of a token. */
  copyOf?: NodeId | undefined;
  revoked: boolean;
  /** Only the config knows it. The first agent that joins under its name takes its place. */
  agentless: boolean;
  publicKey: string;
  /** Shared with the agent, in base64. */
  key: string;
  /** The hash of the join request's `attempt`, until the node's first session. */
  attempt: string | undefined;
  state: NodeState;
  stateReason: string;
  stateSince: number;
  description: Description;
  /** The last few runs of its agent, with what turns each one's steady clock into the collector's. */
  runs: { boot: number; offsetMs: number }[];
}
