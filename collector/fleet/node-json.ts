import { iso } from "../../shared/time-text.ts";
import type { FleetNode } from "./fleet.ts";

type Listed = "name" | "domain" | "role" | "state" | "stateReason" | "labels" | "approved" | "protected" | "addresses";

export interface NodeJson extends Pick<FleetNode, Listed> {
  id: string;
  stateSince: string;
  version?: string | undefined;
}

export type NodeDetailJson = NodeJson &
  Pick<FleetNode, "offer" | "inventory" | "health"> & { certificateExpires?: string | undefined };

/** A node as the API lists it. */
export function nodeJson(node: FleetNode): NodeJson {
  const { name, domain, role, state, stateReason, labels, approved, addresses } = node;
  const stateSince = iso(node.stateSince);
  const id = String(node.id);
  return {
    id,
    name,
    domain,
    role,
    state,
    stateReason,
    stateSince,
    labels,
    approved,
    protected: node.protected,
    addresses,
    version: node.version,
  };
}

export function nodeDetailJson(node: FleetNode): NodeDetailJson {
  const { offer, inventory, health, certificateExpires: expires } = node;
  const certificateExpires = expires === undefined ? undefined : iso(expires);
  return { ...nodeJson(node), offer, inventory, health, certificateExpires };
}
