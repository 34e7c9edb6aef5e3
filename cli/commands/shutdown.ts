import type { Command } from "commander";
import { askFor, onNodes, type AskOptions } from "../actions/ask.ts";

export function define(command: Command): void {
  onNodes(command, "pass a pause and the budgets, and shut down even what nothing could wake")
    .option("--suspend", "put the nodes to sleep instead of powering them off")
    .option("--no-suspend", "power them off, though the config says to suspend")
    .action((nodes: string, options: AskOptions & { suspend?: boolean }) =>
      askFor({ type: "shutdown", suspend: options.suspend }, nodes, options),
    );
}
