// The other end of apart.ts.
import type { Call } from "./apart.ts";

async function answer({ id, moduleUrl, name, args }: Call): Promise<void> {
  const module = (await import(moduleUrl)) as Record<string, (...args: unknown[]) => unknown>;
  process.send!({ id, result: await module[name]!(...args) });
}

process.on("message", (call: Call) => void answer(call));
process.once("disconnect", () => process.exit());
