import { isEmergency, type PowerAction } from "../../../shared/action.ts";
import type { NodeState } from "../../../shared/node.ts";
import type { Job } from "../job.ts";
import { selfConfirming } from "./kind.ts";

export const wake = selfConfirming("the node is up", { power: true, restores: true });
export const shutdown = selfConfirming("the node is off", { power: true, restores: false });
export const powerCycle = selfConfirming("the node is up after a power cycle", { power: true, restores: false });

const CHANGING: readonly NodeState[] = ["suspect", "unknown", "stopping", "waking"];

/** Whether a power action can begin from a node's state. A rule is told, once, if there is nothing for it to do. */
export function fromState(action: PowerAction, state: NodeState, { cause, schedule }: Job): "go" | "wait" | "refuse" {
  if (action.type === "wake") return state === "stopping" ? "wait" : state === "up" && cause ? "refuse" : "go";
  if (state === "off") return cause ? "refuse" : "go";
  if (action.type === "shutdown" && state === "waking") return "wait";
  if ((!cause && !schedule) || isEmergency(action)) return "go";
  if (CHANGING.includes(state)) return "wait";
  return action.type === "shutdown" && state === "down" ? "refuse" : "go";
}
