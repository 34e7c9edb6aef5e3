// The entry of dist/collector.js.
import { define } from "./commands/collector.ts";
import { newProgram, runProgram } from "./program.ts";

const program = newProgram();
define(program.command("collector"));
await runProgram(program);
