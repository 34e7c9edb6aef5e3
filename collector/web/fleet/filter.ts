import { NODE_STATES, type NodeState } from "../../../shared/node.ts";
import { param } from "../route.ts";

export type NodeFilter = { search: string; state: NodeState | undefined; attention: boolean };

/** The nodes that the address asks for. */
export function currentFilter(): NodeFilter {
  const state = NODE_STATES.find((each) => each === param("state"));
  return { search: param("search") ?? "", state, attention: param("state") === "attention" };
}

export function currentGroup(): string | undefined {
  return /^(?:domain|role|state|label:.+)$/.exec(param("group") ?? "")?.[0];
}

/** The word of a search that finds exactly the nodes with this label, domain, role or state. */
export function exactly(key: string, value: string): string {
  return /\s/.test(value) ? `${key}="${value}"` : `${key}=${value}`;
}
