import { isCordonAction, type AnyAction } from "../../../shared/action.ts";
import { selfConfirming } from "./kind.ts";

export const cordon = selfConfirming("the node takes no new work", { power: false, restores: false });
export const drain = selfConfirming("the node has no work, and takes none", { power: false, restores: false });
export const uncordon = selfConfirming("the node takes work again", { power: false, restores: true });

/** Such a try sets a node aside and mends nothing, so an alert that goes on firing is no sign of failure. */
export function onlySetsAside(actions: readonly AnyAction[]): boolean {
  const last = actions.at(-1)?.type;
  return last === "cordon" || last === "drain" || actions.every(isCordonAction);
}
