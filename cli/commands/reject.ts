import type { Command } from "commander";
import type { ActionJson } from "../../collector/actions/record.ts";
import { printActions } from "../actions/print.ts";
import { callCollector, withCollector, type ClientOptions } from "../client.ts";
import { withExamples } from "../examples.ts";

export function define(command: Command): void {
  withExamples(command, { "Turn a proposal down": "wakeherd reject 41 --reason 'it is being reindexed'" });
  withCollector(command)
    .argument("[ids...]", "proposed or waiting actions, as `wakeherd actions --open` lists them")
    .option("--all", "all that are proposed or waiting")
    .option("--reason <text>", "why, for the log")
    .action(async (ids: string[], options: ClientOptions & { all?: boolean; reason?: string }) => {
      if (ids.length > 0 === Boolean(options.all)) command.error("error: give either the ids of actions or --all");
      const body = { ids: options.all ? "all" : ids, reason: options.reason };
      const rejected = await callCollector<ActionJson[]>(options, "/actions/reject", { body });
      printActions(rejected, options, "No action is proposed or waiting.");
    });
}
