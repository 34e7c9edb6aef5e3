import type { PoolNodeSettings } from "./config.ts";

const USUAL_BOOT_MS = 120_000;
/** How much longer than usual a boot may take before another node is woken as well. */
export const BOOT_SLACK_MS = 60_000;

export interface Cause {
  code: string;
  reason: string;
}

/** A pool's node as the planner sees it. Times are Unix ms. */
export interface Member {
  readonly name: string;
  seats: number;
  bootMs: number;
  /** `unsure`: it was on, and is out of sight for the moment. `lost`: it has been for longer. */
  power: "on" | "unsure" | "lost" | "waking" | "stopping" | "off";
  /** When a node that is waking counts as late. */
  lateAt: number;
  /** Why every other node is tried first, such as a wake that came to nothing. */
  lastResort: Cause | undefined;
  /** Why it stays on whatever the plan says. */
  kept: Cause | undefined;
  /** Why the pool can neither use nor switch it. */
  barred: Cause | undefined;
  /** Its workload manager has work on it. */
  working: boolean;
  /** As the last plan gave it. */
  idleSince: number | undefined;
  /** How long it has been on in all. The least used nodes are woken first. */
  usedMs: number;
}

/** A node that is off, with nothing known of it but its config. */
export function newMember(name: string, settings: PoolNodeSettings | undefined): Member {
  return {
    name,
    seats: settings?.seats ?? 1,
    bootMs: settings?.bootTime ?? USUAL_BOOT_MS,
    power: "off",
    lateAt: Infinity,
    lastResort: undefined,
    kept: undefined,
    barred: undefined,
    working: false,
    idleSince: undefined,
    usedMs: 0,
  };
}
