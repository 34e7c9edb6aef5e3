import type { Inventory } from "../shared/node.ts";
import { askSideTask } from "./run-side-task.ts";

export function readInventory(timeoutMs = 30_000): Promise<Inventory> {
  // systeminformation runs `hostname -f`. With no attempts allowed, the resolver sends no query for it.
  return askSideTask(["inventory"], timeoutMs, { RES_OPTIONS: "attempts:0" });
}
