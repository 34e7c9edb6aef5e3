import type { FleetNode } from "./fleet.ts";

type Listed = "name" | "domain" | "role" | "state" | "stateReason" | "labels" | "approved" | "protected" | "addresses";

export interface NodeJson extends Pick<FleetNode, Listed> {
  id: string;
  stateSince: string;
}

export type NodeDetailJson = NodeJson & Pick<FleetNode, "offer" | "inventory" | "health">;

/** A node as the API lists it. */
export function nodeJson(node: FleetNode): NodeJson {
  const { name, domain, role, state, stateReason, labels, approved, addresses } = node;
  const stateSince = new Date(node.stateSince).toISOString();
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
  };
}

export function nodeDetailJson(node: FleetNode): NodeDetailJson {
  return { ...nodeJson(node), offer: node.offer, inventory: node.inventory, health: node.health };
}
