import type { NodeJson } from "../../collector/fleet/node-json.ts";
import type { Columns } from "../terminal/table.ts";

export function labelsText({ labels }: NodeJson): string | undefined {
  const pairs = Object.entries(labels).map((label) => label.join("="));
  return pairs.join() || undefined;
}

export const nodeColumns: Columns<Pick<NodeJson, "name" | "domain" | "role" | "state">> = {
  NAME: (node) => node.name,
  DOMAIN: (node) => node.domain,
  ROLE: (node) => node.role,
  STATE: (node) => node.state,
};

/** `note` says why it is in its state, or what else is wrong with it. */
export function noteText({ approved }: NodeJson, note: string): string {
  return approved || note.startsWith("not approved") ? note : ["not approved", note].filter(Boolean).join("; ");
}
