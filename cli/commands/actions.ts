import type { Command } from "commander";
import type { ActionJson } from "../../collector/actions/record.ts";
import { Refusal } from "../../shared/refusal.ts";
import { printActions } from "../actions/print.ts";
import { callCollector, hostRanges, withCollector, type ClientOptions } from "../client.ts";
import { argument, durationText } from "../program.ts";

interface Options extends ClientOptions {
  rule?: string;
  open?: boolean;
  since?: string;
  limit?: number;
}

function parseLimit(text: string): number {
  if (!/^[1-9]\d*$/.test(text) || Number(text) > 100_000) throw new Refusal("write a whole number from 1 to 100000");
  return Number(text);
}

export function define(command: Command): void {
  withCollector(command)
    .argument("[nodes]", "names or a host range (default: all)", hostRanges)
    .option("--rule <name>", "only those of this rule")
    .option("--open", "only those that are proposed, waiting or in flight")
    .option("--since <duration>", "only those asked for in this time, such as 1h", durationText)
    .option("--limit <count>", "how many of the latest to list (default: 1000)", argument(parseLimit))
    .action(async (nodes: string | undefined, options: Options) => {
      const { rule, open, since, limit } = options;
      const query = { nodes, rule, open, since, limit };
      printActions(await callCollector<ActionJson[]>(options, "/actions", { query }), options, "No actions.");
    });
}
