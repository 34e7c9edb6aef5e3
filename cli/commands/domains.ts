import type { Command } from "commander";
import type { DomainJson } from "../../collector/tree/routes.ts";
import { callCollector, withCollector, type ClientOptions } from "../client.ts";
import { withExamples } from "../examples.ts";
import { printJson, printTable } from "../output.ts";

export function define(command: Command): void {
  withExamples(command, { "Who aggregates each domain, and who is next": "wakeherd domains" });
  withCollector(command).action(async (options: ClientOptions) => {
    const domains = await callCollector<DomainJson[]>(options, "/domains");
    if (options.json) return printJson(domains);
    printTable(
      domains,
      {
        DOMAIN: ({ cell }) => cell,
        NODES: ({ nodes }) => nodes,
        AGGREGATOR: ({ aggregator }) => aggregator,
        EPOCH: ({ epoch }) => epoch,
        SUCCESSORS: ({ successors }) => successors.join(", ") || undefined,
      },
      "No node has joined yet.",
    );
  });
}
