import { commandTree } from "./command-tree.ts";
import { runProgram } from "./program.ts";

const called = process.argv[2] === "help" ? process.argv[3] : process.argv[2];
await runProgram(await commandTree((name) => name === called));
