import { takeNodesAsWords } from "./arguments.ts";
import { commandTree } from "./command-tree.ts";
import { runProgram } from "./program.ts";

const called = process.argv[2] === "help" ? process.argv[3] : process.argv[2];
const program = await commandTree((name) => name === called);
takeNodesAsWords(program);
await runProgram(program);
