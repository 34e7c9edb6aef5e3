import { readFile } from "node:fs/promises";
import type { Inventory } from "../shared/node.ts";
import { askSideTask } from "./run-side-task.ts";

export async function readInventory(timeoutMs = 30_000): Promise<Inventory> {
  // For a made-up machine, as in the demo. The collector checks it like any other.
  const file = process.env.WAKEHERD_INVENTORY;
  if (file) return JSON.parse(await readFile(file, "utf8")) as Inventory;
  // systeminformation runs `hostname -f`. With no attempts allowed, the resolver sends no query for it.
  return askSideTask(["inventory"], timeoutMs, { RES_OPTIONS: "attempts:0" });
}
