import type { Command } from "commander";

export function define(command: Command): void {
  command.requiredOption("--data <dir>", "where the agent keeps its identity and spool");
}
