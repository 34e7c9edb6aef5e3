import { checkConfigFile } from "./config-apart.ts";

/** Each gives the answer to an `askSideTask`. */
const tasks: Record<string, (args: string[]) => Promise<unknown>> = {
  config: ([file = ""]) => checkConfigFile(file),
  inventory: async () => (await import("./inventory-task.ts")).takeInventory(),
};

export async function runSideTask([name = "", ...args]: string[]): Promise<void> {
  const task = tasks[name];
  if (!task) throw new Error(`there is no side task "${name}"`);
  process.stdout.write(JSON.stringify(await task(args)));
}
