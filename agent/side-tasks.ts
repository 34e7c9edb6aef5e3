const tasks: Record<string, (args: string[]) => Promise<void>> = {
  inventory: async () => (await import("./inventory-task.ts")).printInventory(),
};

export async function runSideTask([name = "", ...args]: string[]): Promise<void> {
  const task = tasks[name];
  if (!task) throw new Error(`there is no side task "${name}"`);
  await task(args);
}
