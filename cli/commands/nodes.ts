import type { Command } from "commander";
import type { NodeJson } from "../../collector/fleet/node-json.ts";
import { callCollector, withCollector, type ClientOptions } from "../client.ts";
import { printJson, printTable } from "../output.ts";

export function define(command: Command): void {
  withCollector(command)
    .argument("[nodes]", "names or a host range (default: all)")
    .action(async (range: string | undefined, options: ClientOptions) => {
      const nodes = await callCollector<NodeJson[]>(options, "/nodes", { query: { nodes: range } });
      if (options.json) return printJson(nodes);
      printTable(
        nodes,
        {
          NAME: (node) => node.name,
          DOMAIN: (node) => node.domain,
          ROLE: (node) => node.role,
          STATE: (node) => node.state,
          NOTE: (node) => [node.approved ? "" : "not approved", node.stateReason].filter(Boolean).join("; "),
        },
        "No node has joined yet. `wakeherd token create` gives the token that adds one.",
      );
    });
}
