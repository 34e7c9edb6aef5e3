import { isEmergency, type PowerAction } from "../../../shared/action.ts";
import type { NodeState } from "../../../shared/node.ts";
import type { Job } from "../job.ts";
import type { ActionKind } from "./kind.ts";

/** The switchboard has its own deadlines, knows what each node allows, and answers `done` once it sees the effect. */
function switched(restores: boolean, effect: string): ActionKind<PowerAction> {
  return {
    power: true,
    restores,
    target: () => null,
    unoffered: () => undefined,
    patienceMs: () => 0,
    shows: () => true,
    effect: () => effect,
  };
}

export const wake = switched(true, "the node is up");
export const shutdown = switched(false, "the node is off");
export const powerCycle = switched(false, "the node is up after a power cycle");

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
