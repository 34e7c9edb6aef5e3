import type { Command } from "commander";
import type { DomainJson } from "../../collector/tree/routes.ts";
import { callCollector, withCollector, type ClientOptions } from "../client.ts";
import { withExamples } from "../examples.ts";
import { printJson, printLine } from "../output.ts";

export function define(command: Command): void {
  withExamples(command, { "Before work on a domain's aggregator": "wakeherd handover lab --to lab02" });
  withCollector(command)
    .argument("<domain>", "a domain, or its present aggregator")
    .option("--to <node>", "the new aggregator (default: the member with the lowest load forecast)")
    .action(async (domain: string, options: ClientOptions & { to?: string }) => {
      const after = await callCollector<DomainJson>(options, "/handover", { body: { domain, to: options.to } });
      if (options.json) printJson(after);
      else printLine(`${after.aggregator} is the aggregator of ${after.cell}, in epoch ${after.epoch}.`);
    });
}
