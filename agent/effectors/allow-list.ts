import { targetOf, type Action } from "../../shared/action.ts";
import { entryOf } from "../services/entries.ts";
import type { ServicesConfig } from "../services/config.ts";

/** Why the node's config does not allow an action, if it does not. */
export function forbidden(config: ServicesConfig, action: Action): string | undefined {
  if (action.type === "reboot") {
    return config.allowReboot ? undefined : 'The node\'s config does not set "allowReboot".';
  }
  const name = targetOf(action);
  const unknown = (kind: string): string => `The node's config names no ${kind} ${JSON.stringify(name.slice(0, 64))}.`;
  if (action.type === "run") return entryOf(config.commands, name) ? undefined : unknown("command");
  const service = entryOf(config.services, name);
  if (!service) return unknown("service");
  // Signalling the pid instead would let whoever can write the pid file have root kill any process.
  const unstoppable = action.type === "stop" && "pidFile" in service && !service.stop;
  return unstoppable ? `The node's config gives ${name} no "stop" command.` : undefined;
}
