import type { Command } from "commander";
import { askFor, onNodes, type AskOptions } from "../actions/ask.ts";
import { durationText } from "../program.ts";

export function define(command: Command): void {
  onNodes(command)
    .option("--for <duration>", "keep automatic shutdowns away for this long; 0s ends a hold", durationText)
    .action((nodes: string, options: AskOptions & { for?: string }) =>
      askFor({ type: "wake", for: options.for }, nodes, options),
    );
}
