import type { Command } from "commander";
import type { ActionJson } from "../../collector/actions/record.ts";
import { printActions } from "../actions/print.ts";
import { countUpTo, durationText, hostRanges } from "../arguments.ts";
import { callCollector, withCollector, type ClientOptions } from "../client.ts";
import { withExamples } from "../examples.ts";

interface Options extends ClientOptions {
  rule?: string;
  open?: boolean;
  since?: string;
  limit?: number;
}

export function define(command: Command): void {
  withExamples(command, {
    "What waits for approval, or is under way": "wakeherd actions --open",
    "What was done to some nodes today": "wakeherd actions 'web[1-4]' --since 1d",
  });
  withCollector(command)
    .argument("[nodes]", "names or a host range (default: all)", hostRanges)
    .option("--rule <rule>", "only those of this rule")
    .option("--open", "only those that are proposed, waiting or in flight")
    .option("--since <duration>", "only those asked for in this time, such as 1h", durationText)
    .option("--limit <count>", "how many of the latest to list (default: 1000)", countUpTo(100_000))
    .action(async (nodes: string | undefined, options: Options) => {
      const { rule, open, since, limit } = options;
      const query = { nodes, rule, open, since, limit };
      printActions(await callCollector<ActionJson[]>(options, "/actions", { query }), options, "No actions.");
    });
}
