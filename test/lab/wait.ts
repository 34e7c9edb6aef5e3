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

/** Repeats a check for a while, for what must not happen however long a fault lasts. The check throws to fail. */
export async function throughout(ms: number, check: () => Promise<unknown>): Promise<void> {
  const end = performance.now() + ms;
  do {
    await setTimeout(1000);
    await check();
  } while (performance.now() < end);
}
