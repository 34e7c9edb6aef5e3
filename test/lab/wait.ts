import { setTimeout } from "node:timers/promises";

const LIMIT_MS = 90_000;

/** Polls until `read` gives a truthy value. The benchmarks use the lab too, and have no `expect.poll`. */
export async function until<Value>(what: string, read: () => Promise<Value | false | undefined>): Promise<Value> {
  const deadline = performance.now() + LIMIT_MS;
  while (performance.now() < deadline) {
    const value = await read();
    if (value) return value;
    await setTimeout(100);
  }
  throw new Error(`gave up waiting until ${what}`);
}
