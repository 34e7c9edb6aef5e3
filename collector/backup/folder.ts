import { readdirSync, statfsSync } from "node:fs";
import { messageOf, Refusal } from "../../shared/refusal.ts";

export const DATABASE = "wakeherd.db";
/** Where a restore unpacks, and where it keeps what it replaces. */
export const STAGE = "restoring";
export const REPLACED = "replaced-";
/** Left free, so that a collector on the same disk can go on writing. */
const RESERVE_BYTES = 64_000_000;

/** The names in a data folder that hold the collector's data. */
export function contentsOf(dataDir: string): string[] {
  const others = ["collector.lock", "collector.lock-journal", "api.sock", "lost+found", STAGE];
  return readdirSync(dataDir).filter((name) => !others.includes(name) && !name.startsWith(REPLACED));
}

export function checkRoom(folder: string, bytes: number): void {
  const { bavail, bsize } = statfsSync(folder);
  const [free, needed] = [bavail * bsize, bytes * 1.05 + RESERVE_BYTES];
  if (free >= needed) return;
  throw new Refusal(`${folder} has ${Math.floor(free / 1e6)} MB free, and ${Math.ceil(needed / 1e6)} MB are needed`);
}

/** The disk's and SQLite's faults are the operator's to mend, and need no stack. */
export function refusalOf(deed: string, error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  const remedy = /EACCES|EPERM|unable to open/.test(messageOf(error)) ? "; run it with sudo" : "";
  return new Refusal(`cannot ${deed}: ${messageOf(error)}${remedy}`);
}
