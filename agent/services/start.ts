import { setMaxListeners } from "node:events";
import { join } from "node:path";
import type { Command, CommandResult } from "../../shared/action.ts";
import type { Log } from "../../shared/log.ts";
import type { Offer } from "../../shared/node.ts";
import { CheckSet } from "../checks/check-set.ts";
import { act } from "../effectors/act.ts";
import { Executor } from "../effectors/executor.ts";
import { asSelf } from "../effectors/launcher.ts";
import type { Order, Outcome } from "../effectors/outcome.ts";
import { performer } from "../effectors/performer.ts";
import { askRootEffector } from "../effectors/root-client.ts";
import type { Probe } from "../probes/probe.ts";
import type { ServicesConfig } from "./config.ts";
import { startTimeOf } from "./entries.ts";
import { ServiceNotes } from "./notes.ts";
import { ServicesProbe } from "./probe.ts";
import { ServiceWatch } from "./service-watch.ts";

export interface ServicesContext {
  dataDir: string;
  intervalMs: number;
  log: Log;
}

export interface Services {
  readonly probes: Probe[];
  readonly offer: Offer;
  /** Changes the checks and the pace of the probes. What may be restarted or run never changes. */
  retune(checks: ServicesConfig["checks"], intervalMs: number): void;
  /** `reply` may be called with `running` before it is called with the result. */
  execute(command: Command, expired: boolean, reply: (result: CommandResult) => void): void;
  close(): void;
}

function offerOf({ services, checks, commands, allowReboot }: ServicesConfig): Offer {
  return {
    services: Object.entries(services).map(([name, { startTimeMs = 0, dependsOn }]) => ({
      name,
      startTimeMs,
      dependsOn,
    })),
    checks: Object.entries(checks).map(([name, { service = "" }]) => ({ name, service })),
    commands: Object.entries(commands).map(([name, { timeoutMs }]) => ({ name, timeoutMs })),
    reboot: allowReboot,
  };
}

/** Starts watching the services and running the checks of a config, and carries out the commands that it allows. */
export function startServices(config: ServicesConfig, { dataDir, intervalMs, log }: ServicesContext): Services {
  let offer = offerOf(config);
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  const notes = new ServiceNotes(join(dataDir, "services.json"), Object.keys(config.services), log);
  const checks = new CheckSet();
  checks.set(config.checks, intervalMs);
  const watch = new ServiceWatch(config.services, notes, () => closing.signal.aborted || probe.pushChanges());
  const probe: ServicesProbe = new ServicesProbe(Object.keys(config.services), watch, intervalMs, (name) => {
    const startTimeMs = startTimeOf(config.services[name]!);
    for (const check of checks.concerning(name)) check.serviceStarted(startTimeMs);
  });

  const socket = process.env.WAKEHERD_EFFECTOR;
  const effect = async (order: Order): Promise<Outcome> => {
    closing.signal.throwIfAborted();
    return socket ? askRootEffector(socket, order, closing.signal) : act(config, order, asSelf, closing.signal);
  };
  const executor = new Executor(join(dataDir, "commands.ledger"), performer(config, watch, checks, effect), log);
  if (offer.services.length > 0 || offer.commands.length > 0 || offer.reboot) executor.prepare();

  return {
    get probes() {
      return [...(offer.services.length > 0 ? [probe] : []), ...checks.probes];
    },
    get offer() {
      return offer;
    },
    retune(wanted, periodMs) {
      offer = offerOf({ ...config, checks: wanted });
      checks.set(wanted, periodMs);
      probe.setPeriod(periodMs);
    },
    execute: (command, expired, reply) => executor.execute(command, expired, reply),
    close() {
      closing.abort();
      executor.close();
      watch.close();
      checks.close();
    },
  };
}
