import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readInventory } from "../../agent/inventory.ts";

/** Takes this machine's inventory for all the agents on loopback, since that is half the cost of starting one. */
export async function setup() {
  const folder = mkdtempSync(join(tmpdir(), "wakeherd-"));
  const file = join(folder, "inventory.json");
  writeFileSync(file, JSON.stringify(await readInventory()));
  process.env.WAKEHERD_INVENTORY = file;
  return () => rmSync(folder, { recursive: true });
}
