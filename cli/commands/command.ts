import type { Command } from "commander";
import { askFor, onNodes, type AskOptions } from "../actions/ask.ts";

export function define(command: Command): void {
  onNodes(command)
    .argument("<name>", 'its name under "commands" in the agent\'s config')
    .action((nodes: string, name: string, options: AskOptions) =>
      askFor({ type: "run", command: name }, nodes, options),
    );
}
