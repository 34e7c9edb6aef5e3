import { Option, type Command } from "commander";
import { Refusal } from "../../shared/refusal.ts";
import { runDemo } from "../demo/demo.ts";
import { runSampleService } from "../demo/sample-service.ts";
import { argument } from "../program.ts";

const MOST_NODES = 100;

function parseCount(text: string): number {
  if (/^[1-9]\d*$/.test(text) && Number(text) <= MOST_NODES) return Number(text);
  throw new Refusal(`Give a whole number from 1 to ${MOST_NODES}: each node is a process of its own.`);
}

export function define(command: Command): void {
  command
    .option("--nodes <count>", "how many agents to run", argument(parseCount), 5)
    .option("--json", "print the link, folders and process ids as JSON")
    .addOption(new Option("--sample-service <folder-and-address...>").hideHelp())
    .action(
      ({ nodes, json = false, sampleService }: { nodes: number; json?: boolean; sampleService?: [string, string] }) =>
        sampleService ? runSampleService(...sampleService) : runDemo(nodes, json),
    );
}
