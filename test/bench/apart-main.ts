// The other end of apart.ts.
const [moduleUrl, name] = process.argv.slice(2) as [string, string];

async function answer(args: unknown[]): Promise<void> {
  const module = (await import(moduleUrl)) as Record<string, (...args: unknown[]) => unknown>;
  const result = await module[name]!(...args);
  process.send!({ result }, () => process.exit(0));
}

process.once("message", (args: unknown[]) => void answer(args));
process.once("disconnect", () => process.exit(1));
