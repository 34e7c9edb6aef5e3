import { describeAction, targetKey, type Action, type Command } from "../../shared/action.ts";
import type { CheckSet } from "../checks/check-set.ts";
import type { ServicesConfig } from "../services/config.ts";
import { startTimeOf, STOP_TIME_MS } from "../services/entries.ts";
import type { ServiceWatch } from "../services/service-watch.ts";
import { monotonicMs } from "../services/status.ts";
import { forbidden } from "./allow-list.ts";
import { outcome, type Order, type Outcome } from "./outcome.ts";
import { reasonToHold } from "./restraint.ts";

/** Weighs a command against what the agent has seen of its services, then hands it to the effector. */
export function performer(
  config: ServicesConfig,
  services: ServiceWatch,
  checks: CheckSet,
  effect: (order: Order) => Promise<Outcome>,
): (command: Command) => Promise<Outcome> {
  const underWay = new Map<string, Action>();

  async function perform({ action, automatic }: Command): Promise<Outcome> {
    const order = { action, automatic, resumes: false };
    await services.settled();
    if (!("service" in action)) {
      const isStopped = (name: string): boolean => services.status(name).stop !== undefined;
      const stopped = automatic && action.type === "reboot" ? Object.keys(config.services).find(isStopped) : undefined;
      if (stopped) return outcome("refused", `${stopped} was stopped on purpose, and a reboot may start it.`);
      return effect(order);
    }
    const { service: name, type: verb } = action;
    const service = config.services[name]!;
    const status = services.status(name);
    const startTimeMs = startTimeOf(service);
    const facts = { name, verb, status, startTimeMs, checks: checks.concerning(name), now: monotonicMs() };
    const reason = automatic ? reasonToHold(facts) : undefined;
    if (reason) return outcome("refused", reason);
    // systemd knows that a start of what runs is nothing to do, but a script may start a second copy.
    if ("pidFile" in service && verb === "start" && (status.state === "running" || status.state === "starting")) {
      return outcome("done", `${name} is already ${status.state}.`);
    }
    const doubting = verb === "restart" ? checks.concerning(name) : [];
    for (const check of doubting) check.doubtPasses(STOP_TIME_MS + startTimeMs);
    const resumes = status.stop?.automatic === true;
    const result = await services.during(name, verb, automatic, () => effect({ ...order, resumes }));
    if (result.status !== "done") for (const check of doubting) check.doubtPasses(0);
    return result;
  }

  return async (command) => {
    const reason = forbidden(config, command.action);
    if (reason) return outcome("refused", reason);
    const subject = targetKey(command.action);
    const other = underWay.get(subject);
    if (other) return outcome("refused", `An earlier command to ${describeAction(other)} is still under way.`);
    underWay.set(subject, command.action);
    try {
      return await perform(command);
    } finally {
      underWay.delete(subject);
    }
  };
}
