// The entry of dist/plugin-host.js. systemd starts it for the agent's connection, which is its standard input and
// output, under an account that can neither read the node's key nor reach the root effector.
import { createInterface } from "node:readline";
import { messageOf } from "../../../shared/refusal.ts";
import { runProgram, type Program, type Ran } from "./program.ts";

/** One line of JSON each. An order without a program ends the one of that number, which is then answered as usual. */
export interface PluginOrder {
  id: number;
  program?: Program;
}
export type PluginAnswer = { id: number } & (Ran | { fault: string });

const running = new Map<number, AbortController>();

async function run(id: number, program: Program): Promise<void> {
  const over = new AbortController();
  running.set(id, over);
  const result = await runProgram(program, over.signal).catch((error: unknown) => ({ fault: messageOf(error) }));
  running.delete(id);
  over.abort();
  process.stdout.write(`${JSON.stringify({ id, ...result } satisfies PluginAnswer)}\n`);
}

function end(): never {
  for (const over of running.values()) over.abort();
  process.exit(0);
}

process.stdout.on("error", end);
createInterface({ input: process.stdin.on("error", end) })
  .on("line", (line) => {
    const { id, program } = JSON.parse(line) as PluginOrder;
    if (program) void run(id, program);
    else running.get(id)?.abort();
  })
  .on("close", end);
