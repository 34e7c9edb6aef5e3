import type { Command } from "commander";
import { askFor, onNodes, type AskOptions } from "../actions/ask.ts";

export function define(command: Command): void {
  onNodes(command, "pass a pause and the budgets, and cut the power of a host that still answers").action(
    (nodes: string, options: AskOptions) => askFor({ type: "power-cycle" }, nodes, options),
  );
}
