import type { Command } from "commander";
import { askFor, onNodes, type AskOptions } from "../actions/ask.ts";

export function define(command: Command): void {
  onNodes(command).action((nodes: string, options: AskOptions) => askFor({ type: "reboot" }, nodes, options));
}
