import type { Command } from "commander";
import { commands } from "./command-list.ts";
import { newProgram, runProgram } from "./program.ts";

const program = newProgram();
const called = process.argv[2] === "help" ? process.argv[3] : process.argv[2];
for (const [name, summary] of Object.entries(commands)) {
  const command = program.command(name).description(summary);
  if (name !== called) continue;
  const { define } = (await import(`./commands/${name}.ts`)) as { define: (command: Command) => void };
  define(command);
}
await runProgram(program);
