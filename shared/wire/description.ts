import { readFileSync } from "node:fs";
import type { Inventory, Labels, NodeId, Offer } from "../node.ts";
import { Refusal } from "../refusal.ts";

/** What an agent says about itself when it joins, when a session begins, and when any of it changes. */
export interface Description {
  name: string;
  domain: string;
  labels: Labels;
  addresses: string[];
  machineBoot: string;
  /** Its own config lets it be an aggregator. */
  mayAggregate: boolean;
  offer: Offer;
  inventory?: Inventory;
  /** Its release of Wakeherd, and when its certificate expires, in Unix ms. It tells both in sessions only. */
  version?: string;
  certificateExpires?: number;
}

export interface JoinRequest {
  /** A join token's. A copy of a node shows that node's certificate in its place. */
  secret?: string;
  publicKey: string;
  /** Known to this machine alone. A repeat with the same value is the same node, whose first answer was lost. */
  attempt: string;
  description: Description;
}

export interface JoinAnswer {
  node: NodeId;
  certificate: string;
  /** The certificate of the fleet's CA. */
  ca: string;
  /** Shared with the collector alone, in base64. */
  key: string;
}

export const MOST_ADDRESSES = 8;

export function checkedNodeName(name: string): string {
  if (/^[\p{L}\p{N}_][\p{L}\p{N}_.-]{0,127}$/u.test(name)) return name;
  throw new Refusal(
    `"${name.slice(0, 130)}" cannot name a node: use up to 128 letters, digits, dots, hyphens and underscores`,
  );
}

export function checkedDomainName(name: string): string {
  if (/^[^\p{C}#]{1,128}$/u.test(name)) return name;
  throw new Refusal(`"${name.slice(0, 130)}" cannot name a domain: use 1 to 128 characters, without #`);
}

/** Equal for all processes of one machine until it restarts. Empty where the kernel gives none. */
export function machineBoot(): string {
  return process.platform === "linux" ? readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim() : "";
}
