import { instancesOf, probeFacts } from "../../shared/facts/catalogue.ts";
import type { FactValue } from "../../shared/facts/fact.ts";
import type { Core } from "../core.ts";
import type { FleetNode } from "../fleet/fleet.ts";
import { freshOf } from "../fleet/latest.ts";
import type { World } from "./world.ts";

function read(node: FleetNode, factName: string, name: string): { value?: FactValue; at: number } | undefined {
  const fact = probeFacts.get(factName);
  const latest = fact && freshOf(node, fact.probe);
  if (!latest) return undefined;
  const instance = instancesOf(fact, latest.sample.layout).find(({ params }) => params.name === name);
  return instance && { value: instance.read(latest.sample), at: latest.arrivedAt };
}

/** The running collector as the gate sees it. The gate's clock is `origin` plus `performance.now()`. */
export function liveWorld({ fleet, database }: Core, origin: number, power: World["power"]): World {
  return {
    node: (id) => fleet.get(id),
    nodes: () => fleet.all(),
    isRelabelling: (id) => fleet.untold.has(id),
    power,
    journalFault: () => database.fault,
    service(id, name) {
      const node = fleet.get(id);
      const state = node && read(node, "service.state", name);
      if (!state) return undefined;
      const checks = node.offer.checks.filter(({ service }) => service === name);
      const verdicts = checks.map((check) => read(node, "check.up", check.name)?.value);
      return {
        up: read(node, "service.up", name)?.value as boolean | undefined,
        state: state.value as string | undefined,
        checks: verdicts.includes(false) ? "fail" : verdicts.includes(undefined) ? "unsure" : "pass",
        at: origin + state.at,
      };
    },
  };
}
