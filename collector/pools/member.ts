import type { Resources } from "../workloads/workload.ts";
import type { PoolNodeSettings } from "./config.ts";
import type { Load } from "./load.ts";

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
  /** Its cores, and its memory if that is known. */
  size: Resources;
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
  /** Nothing if no workload manager knows it. */
  load: Load | undefined;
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
    size: { cpu: settings?.cores ?? 1 },
    bootMs: settings?.bootTime ?? USUAL_BOOT_MS,
    power: "off",
    lateAt: Infinity,
    lastResort: undefined,
    kept: undefined,
    barred: undefined,
    load: undefined,
    idleSince: undefined,
    usedMs: 0,
  };
}

/** A manager has waited out an idle time of its own, and asks for the node to go off. */
export function isReleased({ load }: Member): boolean {
  return load?.wants?.power === "off" && load.work === "none";
}
