import { describeAction } from "../../shared/action.ts";
import { messageOf } from "../../shared/refusal.ts";
import type { ServicesConfig } from "../services/config.ts";
import { STOP_TIME_MS } from "../services/entries.ts";
import { forbidden } from "./allow-list.ts";
import type { Launcher } from "./launcher.ts";
import { outcome, type Order, type Outcome } from "./outcome.ts";
import { launchService, runCommand } from "./programs.ts";
import { reboot } from "./reboot.ts";
import { controlUnit } from "./units.ts";
import { heldPackageLock } from "./upgrade-lock.ts";

async function dispatch(
  config: ServicesConfig,
  order: Order,
  launcher: Launcher,
  abort?: AbortSignal,
): Promise<Outcome> {
  const { action, automatic } = order;
  const reason = forbidden(config, action);
  if (reason) return outcome("refused", reason);
  const lock = automatic ? heldPackageLock() : undefined;
  if (lock) return outcome("refused", `A package upgrade is under way (${lock} is held).`);

  if (action.type === "reboot") return reboot(config.services, automatic);
  if (action.type === "run") return runCommand(action.command, config.commands[action.command]!, launcher, abort);
  const service = config.services[action.service]!;
  if ("unit" in service) return controlUnit(service.unit, action.type, order);
  if (action.type !== "stop") return launchService(action.service, service, action.type, launcher);
  return runCommand(describeAction(action), { ...service.stop!, timeoutMs: STOP_TIME_MS }, launcher, abort);
}

/** Carries out an order, after a last look at whether it may be. The root effector and an agent run by hand share it. */
export function act(config: ServicesConfig, order: Order, launcher: Launcher, abort?: AbortSignal): Promise<Outcome> {
  return dispatch(config, order, launcher, abort).catch((error: unknown) =>
    outcome("failed", `Could not ${describeAction(order.action)}: ${messageOf(error)}.`),
  );
}
