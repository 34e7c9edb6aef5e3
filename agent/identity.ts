import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { writeDurably } from "../shared/durable-file.ts";
import { codeOf, messageOf, Refusal } from "../shared/refusal.ts";
import type { JoinAnswer } from "../shared/wire/description.ts";

const VERSION = 1;

/** All that makes a data folder one node of one fleet. */
export interface Identity extends JoinAnswer {
  /** A renewal replaces it in place, so read it anew for each connection. */
  certificate: string;
  privateKey: string;
  collector: { hosts: string[]; port: number };
  /** The subnet through which the collector was reached, which is the default domain on a machine with several. */
  subnet: string | undefined;
  /** The machine's own network cards, by which a copy of this folder on other hardware is known. */
  cards: string[];
  /** What `--name` and `--domain` last said, so that `--data` alone starts the same node. */
  given: { name?: string; domain?: string };
}

const pathIn = (dataDir: string): string => join(dataDir, "identity.json");

export function readIdentity(dataDir: string): Identity | undefined {
  const path = pathIn(dataDir);
  let stored: Identity & { version: number };
  try {
    stored = JSON.parse(readFileSync(path, "utf8")) as typeof stored;
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw new Refusal(`${path} cannot be read (${messageOf(error)}); restore it, or delete it and join again`);
  }
  if (stored.version === VERSION) return stored;
  throw new Refusal(`${path} is in format ${stored.version}, but this Wakeherd reads ${VERSION}; upgrade it`);
}

export function saveIdentity(dataDir: string, identity: Identity): void {
  writeDurably(pathIn(dataDir), `${JSON.stringify({ ...identity, version: VERSION }, null, 2)}\n`);
}

/** The burnt-in addresses of the physical network cards. Bridges, tunnels and random addresses tell nothing. */
export function networkCards(sysfs: string): string[] {
  const folder = join(sysfs, "class/net");
  if (!existsSync(folder)) return [];
  return readdirSync(folder).flatMap((device) => {
    const read = (file: string): string => readFileSync(join(folder, device, file), "utf8").trim();
    try {
      if (!existsSync(join(folder, device, "device"))) return [];
      // A bond gives all its cards one address, and keeps their own here.
      if (existsSync(join(folder, device, "bonding_slave"))) return [read("bonding_slave/perm_hwaddr")];
      return read("addr_assign_type") === "0" ? [read("address")] : [];
    } catch {
      return []; // The device went away meanwhile.
    }
  });
}

export function isOtherMachine(identity: Identity, cards: readonly string[]): boolean {
  return identity.cards.length > 0 && cards.length > 0 && !cards.some((card) => identity.cards.includes(card));
}
