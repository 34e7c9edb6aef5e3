import type { NodeJson } from "../collector/fleet/node-json.ts";
import { printJson, printTable } from "./output.ts";

export function labelsText({ labels }: NodeJson): string {
  return Object.entries(labels)
    .map((label) => label.join("="))
    .join(",");
}

export function printNodes(nodes: readonly NodeJson[], { json }: { json?: boolean }): void {
  if (json) return printJson(nodes);
  printTable(
    nodes,
    {
      NAME: (node) => node.name,
      DOMAIN: (node) => node.domain,
      ROLE: (node) => node.role,
      STATE: (node) => node.state,
      LABELS: (node) => labelsText(node) || undefined,
      NOTE: (node) => [node.approved ? "" : "not approved", node.stateReason].filter(Boolean).join("; "),
    },
    "No node has joined yet. `wakeherd token create` gives the token that adds one.",
  );
}
