import { json } from "node:stream/consumers";
import { checkConfigFile } from "./config-apart.ts";
import type { Application } from "./pushed/admit.ts";

/** Each gives the answer to an `askSideTask`. */
const tasks: Record<string, (args: string[]) => Promise<unknown>> = {
  config: ([file = ""]) => checkConfigFile(file),
  inventory: async () => (await import("./inventory-task.ts")).takeInventory(),
  pushed: async () => (await import("./pushed/admit.ts")).admit((await json(process.stdin)) as Application),
};

export async function runSideTask([name = "", ...args]: string[]): Promise<void> {
  const task = tasks[name];
  if (!task) throw new Error(`there is no side task "${name}"`);
  process.stdout.write(JSON.stringify(await task(args)));
}
