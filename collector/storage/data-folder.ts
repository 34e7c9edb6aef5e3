import { closeSync, mkdirSync, openSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { Refusal } from "../../shared/refusal.ts";

const SQLITE_BUSY = 5;

/**
 * Makes the data folder and takes it for this process, until `release` or until the process ends, however it ends.
 * The lock is SQLite's, on a file of its own, so that the database stays open to readers.
 */
export function claimDataFolder(dataDir: string): { databasePath: string; release(): void } {
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  const lock = new DatabaseSync(join(dataDir, "collector.lock"));
  try {
    // With its journal in memory, taking the lock writes nothing, and so works on a full disk.
    lock.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
  } catch (error) {
    if ((error as { errcode?: number }).errcode !== SQLITE_BUSY) throw error;
    throw new Refusal(`another collector is running on ${dataDir}; stop it, or give this one its own --data`);
  }
  // The database holds the CA and every node's key. SQLite gives its side files the same mode.
  const databasePath = join(dataDir, "wakeherd.db");
  closeSync(openSync(databasePath, "a", 0o600));
  return { databasePath, release: () => lock.close() };
}
