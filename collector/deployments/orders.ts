import type { Endpoint, Orders } from "../../shared/deployments/notes.ts";
import { byName } from "../fleet/name-order.ts";
import type { Deployment } from "./deployment.ts";
import type { Planner } from "./planner.ts";
import type { Site } from "./site.ts";
import { limitsFor } from "./vertical.ts";

/** The address at which a node serves a deployment, if it has one. */
export type AddressOf = (site: Site, deployment: Deployment) => string | undefined;

export function endpointsOf(deployment: Deployment, addressOf: AddressOf): Endpoint[] {
  if (!deployment.settings.ports) return [];
  return [...deployment.bySite]
    .sort(([a], [b]) => byName.compare(a.name, b.name))
    .flatMap(([site, replicas]) => {
      const address = addressOf(site, deployment);
      const ports = replicas.filter(({ listed }) => listed).map(({ spec }) => spec.instance);
      return address === undefined
        ? []
        : ports.sort((a, b) => a - b).map((port) => ({ node: site.name, address, port }));
    });
}

/** All that a node has been told and has not yet reported as done. */
export function ordersFor({ deployments }: Planner, site: Site, addressOf: AddressOf): Orders {
  const orders: Orders = { start: [], stop: [], lists: [] };
  for (const { spec, phase, leaving } of site.replicas.values()) {
    if (leaving?.ordered) orders.stop.push(spec.id);
    if (leaving || phase !== "ordered") continue;
    const deployment = deployments.get(spec.deployment)!;
    const { ports, ready } = deployment.settings;
    const address = addressOf(site, deployment);
    const check = ports && { path: ready.http, everyMs: ready.every, timeoutMs: ready.timeout, address };
    orders.start.push({ spec, limits: limitsFor(deployment.settings, spec.requests), check });
  }
  for (const following of site.follows) {
    const deployment = deployments.get(following.deployment);
    const edition = deployment?.memory.edition;
    if (!edition || edition === following.edition) continue;
    orders.lists.push({ deployment: deployment.name, edition, endpoints: endpointsOf(deployment, addressOf) });
  }
  return orders;
}
