import type { Action, Step } from "../../../shared/action.ts";
import type { ActionKind } from "./kind.ts";
import { reboot } from "./reboot.ts";
import { run } from "./run.ts";
import { restart, start, stop } from "./service.ts";

const kinds: Record<Action["type"], ActionKind> = { restart, start, stop, reboot, run };

export function kindOf(action: Action): ActionKind {
  return kinds[action.type];
}

export function actionsIn(steps: readonly Step[]): Action[] {
  return steps.filter((step) => step.type !== "notify");
}

export function serviceOf(action: Action): string | undefined {
  return "service" in action ? action.service : undefined;
}

export function servicesIn(actions: readonly Action[]): string[] {
  return actions.flatMap((action) => serviceOf(action) ?? []);
}

/** What tries are counted on. Restarts, starts and stops of one service share a count. */
export function targetKey(action: Action): string {
  return "service" in action ? `service ${action.service}` : describe(action);
}

/** Such as `restart nginx`. */
export function describe(action: Action): string {
  return [action.type, kindOf(action).target(action)].filter(Boolean).join(" ");
}
