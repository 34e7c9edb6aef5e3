import { isCordonAction, type AnyAction, type CordonAction } from "../../../shared/action.ts";
import type { ActionKind } from "./kind.ts";

/** The gate keeps the cordon, and the step is done once the node's workload managers show it. */
function managed(restores: boolean, effect: string): ActionKind<CordonAction> {
  return {
    power: false,
    restores,
    target: () => null,
    unoffered: () => undefined,
    patienceMs: () => 0,
    shows: () => true,
    effect: () => effect,
  };
}

export const cordon = managed(false, "the node takes no new work");
export const drain = managed(false, "the node has no work, and takes none");
export const uncordon = managed(true, "the node takes work again");

/** Such a try sets a node aside and mends nothing, so an alert that goes on firing is no sign of failure. */
export function onlySetsAside(actions: readonly AnyAction[]): boolean {
  const last = actions.at(-1)?.type;
  return last === "cordon" || last === "drain" || actions.every(isCordonAction);
}
