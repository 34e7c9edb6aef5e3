import type { Command } from "commander";

/**
 * Ends a command's help with examples: what each does, and its line as it is typed into a shell. A test parses every
 * line, so none can go stale.
 */
export function withExamples(command: Command, examples: Record<string, string>): Command {
  const lines = Object.entries(examples).map(([purpose, line]) => `  # ${purpose}\n  ${line}`);
  return command.addHelpText("after", `\nExamples:\n${lines.join("\n")}`);
}
