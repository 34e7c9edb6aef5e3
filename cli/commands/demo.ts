import { Option, type Command } from "commander";
import { Refusal } from "../../shared/refusal.ts";
import { argument } from "../arguments.ts";
import { USUAL_COUNT } from "../demo/cast.ts";
import type { DemoOptions } from "../demo/demo.ts";
import { runSampleService } from "../demo/sample-service.ts";
import { withExamples } from "../examples.ts";

const MOST_NODES = 100;

function parseCount(text: string): number {
  if (/^[1-9]\d*$/.test(text) && Number(text) <= MOST_NODES) return Number(text);
  throw new Refusal(`Give a whole number from 1 to ${MOST_NODES}: each node is a process of its own.`);
}

export function define(command: Command): void {
  withExamples(command, {
    "See a repair, a failover, a proposal and a pool's power within a minute": "wakeherd demo",
    "A larger fleet, in which nothing crashes unless you make it": "wakeherd demo --nodes 30 --no-story",
  })
    .option("--nodes <count>", "how many agents to run", argument(parseCount), USUAL_COUNT)
    .option("--no-story", "crash nothing, and book no class")
    .option("--json", "print the link, folders and process ids as JSON")
    .addOption(new Option("--sample-service <folder-and-address...>").hideHelp())
    .action(async ({ sampleService, ...options }: DemoOptions & { sampleService?: [string, string] }) => {
      if (sampleService) return runSampleService(...sampleService);
      // Loaded late, since every restart of the sample service comes through here too.
      return (await import("../demo/demo.ts")).runDemo(options);
    });
}
