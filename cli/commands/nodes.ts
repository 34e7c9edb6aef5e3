import type { Command } from "commander";
import type { NodeJson } from "../../collector/fleet/node-json.ts";
import { callCollector, hostRanges, withCollector, type ClientOptions } from "../client.ts";
import { printNodes } from "../node-table.ts";

export function define(command: Command): void {
  withCollector(command)
    .argument("[nodes]", "names or a host range (default: all)", hostRanges)
    .action(async (nodes: string | undefined, options: ClientOptions) => {
      printNodes(await callCollector<NodeJson[]>(options, "/nodes", { query: { nodes } }), options);
    });
}
