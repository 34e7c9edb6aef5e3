import type { Action } from "../../../shared/action.ts";
import { suggest } from "../../../shared/suggest.ts";
import { isStopped, works, type ServiceReading } from "../world.ts";
import type { ActionKind } from "./kind.ts";

type ServiceKind = ActionKind<Extract<Action, { service: string }>>;

function serviceKind(restores: boolean, effect: string, holds: (reading: ServiceReading) => boolean): ServiceKind {
  return {
    power: false,
    restores,
    unoffered({ service }, { offer }) {
      const names = offer.services.map(({ name }) => name);
      if (names.includes(service)) return undefined;
      return `the agent's config has no "${service}" under "services"${suggest(service, names)}`;
    },
    patienceMs: ({ service }, { offer }, config) =>
      offer.services.find(({ name }) => name === service)?.startTimeMs || config.confirmWithin,
    shows({ service }, node, world, { doneAt }) {
      const reading = world.service(node.id, service);
      return reading !== undefined && reading.at >= doneAt && holds(reading);
    },
    effect: ({ service }) => `${service} is ${effect}`,
  };
}

export const restart = serviceKind(false, "up", works);
export const start = serviceKind(true, "up", works);
export const stop = serviceKind(false, "stopped", (reading) => isStopped(reading) || reading.up === false);
