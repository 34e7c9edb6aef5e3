import type { AnyAction, Step } from "../../../shared/action.ts";
import { cordon, drain, uncordon } from "./cordon.ts";
import type { ActionKind } from "./kind.ts";
import { reboot } from "./reboot.ts";
import { run } from "./run.ts";
import { restart, start, stop } from "./service.ts";
import { powerCycle, shutdown, wake } from "./switched.ts";

const kinds: Record<AnyAction["type"], ActionKind> = {
  restart,
  start,
  stop,
  reboot,
  run,
  wake,
  shutdown,
  "power-cycle": powerCycle,
  cordon,
  drain,
  uncordon,
};

export function kindOf(action: AnyAction): ActionKind {
  return kinds[action.type];
}

export function actionsIn(steps: readonly Step[]): AnyAction[] {
  return steps.filter((step) => step.type !== "notify");
}

export function serviceOf(action: AnyAction): string | undefined {
  return "service" in action ? action.service : undefined;
}

export function servicesIn(actions: readonly AnyAction[]): string[] {
  return actions.flatMap((action) => serviceOf(action) ?? []);
}
