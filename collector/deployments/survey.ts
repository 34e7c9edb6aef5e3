import type { Size } from "../../shared/deployments/notes.ts";
import type { Resources, RunningWork, Standing, Survey, WaitingWork } from "../workloads/workload.ts";
import type { Deployment } from "./deployment.ts";
import { isOpen } from "./placement.ts";
import type { Planner } from "./planner.ts";
import { isAvailable, type Site } from "./site.ts";

/** Where ports can run out they count as a resource, or a pool would drain a node whose replicas fit nowhere. */
function portsOf({ name, mostANode, settings, memory }: Deployment): string | undefined {
  const isScarce = mostANode > 1 && settings.ports && mostANode < Math.max(memory.wanted, settings.scale?.max ?? 0);
  return isScarce ? `ports of ${name}` : undefined;
}

function requestsOf(deployment: Deployment, { cpu, memory }: Size): Resources {
  const ports = portsOf(deployment);
  return { cpu, ...(memory > 0 && { memory }), ...(ports && { [ports]: 1 }) };
}

/** Deployments that may go to the same nodes share one set, by which the pools know them again. */
function allowedNodes(deployment: Deployment, known: Map<string, ReadonlySet<string>>): ReadonlySet<string> {
  const { name, sites, settings, rivals, partners } = deployment;
  const isPlain = rivals.length + partners.length === 0;
  const isRefused = sites.some(({ templates }) => templates?.has(settings.unit) === false);
  const key = JSON.stringify(isPlain && !isRefused ? [settings.pool, settings.require.labels] : name);
  if (!known.has(key)) {
    const allowed = sites.filter((site) => !site.barred && deployment.suits(site) && deployment.getsOn(site));
    known.set(key, new Set(allowed.map((site) => site.name)));
  }
  return known.get(key)!;
}

function standingOf(site: Site, ports: Resources | undefined): Standing & { work: RunningWork[] } {
  const work = site.strays.map((name): RunningWork => {
    return { name, pin: { code: "unmanaged", reason: `${name} runs on it, for no deployment of its pool` } };
  });
  const capacity = ports && site.pooled && { ...site.pooled.capacity, ...ports };
  return { state: site.cordoned ? "disabled" : "enabled", work, capacity };
}

/** The deployments as a workload manager's answer to the pools. */
export function surveyOf({ sites, deployments }: Planner): Survey {
  const ports = new Map<string | undefined, Record<string, number>>();
  for (const deployment of deployments.values()) {
    const [key, { pool }] = [portsOf(deployment), deployment.settings];
    if (key) ports.set(pool, Object.assign(ports.get(pool) ?? {}, { [key]: deployment.mostANode }));
  }
  const nodes = new Map<string, ReturnType<typeof standingOf>>();
  for (const site of sites.values()) {
    const isConcerned = site.pool !== undefined || site.cordoned || site.replicas.size + site.strays.length > 0;
    if (isConcerned) nodes.set(site.name, standingOf(site, ports.get(site.pool)));
  }
  const waiting: WaitingWork[] = [];
  const known = new Map<string, ReadonlySet<string>>();
  for (const deployment of deployments.values()) {
    const { name, tally, memory, keep } = deployment;
    const allowed = allowedNodes(deployment, known);
    const apart = deployment.mostANode === 1 ? `deployment ${name}` : undefined;
    const requests = requestsOf(deployment, memory.requests);
    const isShort = tally.available < memory.wanted && tally.available <= keep;
    const reason = `the budget of ${name} keeps ${keep} available, and ${tally.available} are`;
    let { replaced } = tally;
    for (const [site, replicas] of deployment.bySite) {
      const standing = nodes.get(site.name)!;
      const pin =
        isShort && !site.draining && replicas.some(isAvailable) ? { code: "budget" as const, reason } : undefined;
      for (const { spec, leaving } of replicas) {
        const own = spec.requests === memory.requests ? requests : requestsOf(deployment, spec.requests);
        const expendable = leaving !== undefined || (site.draining && replaced-- > 0);
        standing.work.push({ name, requests: own, nodes: allowed, apart, pin, expendable });
      }
      if (site.draining && tally.waits[0]) standing.waitsFor ??= `${name}: ${tally.waits.join("; ")}`;
    }
    if (tally.unplaced === 0) continue;
    // The nodes that are open have just turned it down, perhaps for a reason that the pool cannot see.
    const untried = new Set([...allowed].filter((node) => !isOpen(sites.get(node)!)));
    waiting.push({ name, count: tally.unplaced, requests, nodes: untried, apart, pool: deployment.settings.pool });
  }
  return { nodes, waiting };
}
