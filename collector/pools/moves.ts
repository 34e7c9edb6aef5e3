import type { Standing } from "../workloads/workload.ts";
import type { Verdict } from "./planner.ts";

/** A drain is asked for again this often, as a budget may have refused some of it. */
export const DRAIN_AGAIN_MS = 10_000;

export type Move = "cordon" | "drain" | "uncordon";

/** What a node should be in its managers. */
export interface Wish {
  /** `jobless` is cordoned and without a job, whatever other work it has. */
  state: "enabled" | "cordoned" | "jobless" | "drained";
  reason: string;
  /** Who has it: the pool, an action that is about to take the machine away, or a `cordon` or `drain`. */
  of: "pool" | "power" | "cordon";
}

export const ENABLED: Wish = { state: "enabled", reason: "", of: "pool" };
export const UNNEEDED: Wish = { state: "drained", reason: "it is being switched off to save energy", of: "pool" };

/** The pool's wish for a node. One that is not on is left as it is, so that no work is sent there. */
export function wishFor({ member, want, code }: Verdict, before: Wish | undefined): Wish | undefined {
  if (member.power !== "on") return undefined;
  if (want === "off") return UNNEEDED;
  // A node that is part drained is not opened to new work by a mere burst of its own load.
  const isInterrupted = code === "kept" && member.load?.work === "unsized" && before && before.state !== "enabled";
  return isInterrupted ? { ...UNNEEDED, state: "cordoned" } : ENABLED;
}

/** A manager that decides on power itself would never ask for a cordoned node again. */
function needsCordon({ wants }: Standing, wish: Wish): boolean {
  if (wish.state === "enabled") return false;
  return !wants || wish.of === "cordon" || (wish.of === "power" && wants.power === "on");
}

/** Whether no more work can come to a node for which there is this wish. */
export function isClosed(standing: Standing, wish: Wish): boolean {
  return standing.state !== "enabled" || (standing.wants?.power === "off" && !needsCordon(standing, wish));
}

/** `isOurs` says that Wakeherd cordoned the node, and `drainedMs` how long ago it last asked for a drain. */
export function nextMove(
  standing: Standing,
  wish: Wish | undefined,
  isOurs: boolean,
  drainedMs: number | undefined,
): Move | undefined {
  const { state, work, wants } = standing;
  const closes = wish !== undefined && needsCordon(standing, wish);
  if (state === "enabled") return closes ? "cordon" : undefined;
  if (!closes) return state === "disabled" && isOurs && (wish || wants?.power === "off") ? "uncordon" : undefined;
  if (wish.state !== "drained" || work.length === 0 || (!isOurs && wish.of === "pool")) return undefined;
  const isDue = drainedMs === undefined || (drainedMs >= DRAIN_AGAIN_MS && work.some(({ requests }) => requests));
  return isDue ? "drain" : undefined;
}
