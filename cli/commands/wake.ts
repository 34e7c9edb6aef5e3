import type { Command } from "commander";
import { askFor, durationText, onNodes, type AskOptions } from "../actions/ask.ts";

export function define(command: Command): void {
  onNodes(command)
    .option("--for <duration>", "keep automatic shutdowns away for this long; 0s ends a hold", durationText)
    .action((nodes: string, options: AskOptions & { for?: string }) =>
      askFor({ type: "wake", for: options.for }, nodes, options),
    );
}
