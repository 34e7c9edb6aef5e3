import type { Size } from "../../shared/deployments/notes.ts";
import type { Fleet } from "../fleet/fleet.ts";
import { answerQuery, type Stores } from "../history/query.ts";
import { Allowance } from "../history/query/allowance.ts";
import type { Deployment } from "./deployment.ts";
import { USE_FACTS } from "./gauges.ts";
import { recommend, type Use } from "./vertical.ts";

/** Replicas are alike, so a sample of nodes is enough. */
const MOST_NODES = 16;
const MINUTE_MS = 60_000;

/** Whether a unit such as `frontend@8001.service` is one of the deployment's. */
function isOwn({ settings: { unit, ports } }: Deployment, name = ""): boolean {
  const instance = Number(/@(\d+)\./.exec(name)?.[1]);
  const inRange = !ports || (instance >= ports.first && instance <= ports.last);
  return inRange && name.replace(/@\d+/, "@") === unit;
}

async function useOf(
  stores: Stores,
  fleet: Fleet,
  deployment: Deployment,
  key: keyof Size,
  signal: AbortSignal,
): Promise<Use> {
  const { window } = deployment.settings.vertical;
  const { fact, per } = USE_FACTS[key];
  const to = stores.history.now();
  const stepMs = window < 60 * MINUTE_MS ? 1000 : MINUTE_MS;
  const sites = [...new Set([...deployment.bySite.keys(), ...deployment.sites])].slice(0, MOST_NODES);
  const [values, steps] = [[] as number[], new Set<number>()];
  for (const node of sites.flatMap(({ name }) => fleet.named(name) ?? [])) {
    const allowance = new Allowance({ queries: 0, points: 0 }, signal);
    const shape = { stat: key === "cpu" ? ("mean" as const) : ("max" as const), bands: false, by: [] };
    const query = { fact, nodes: [node], from: to - window, to, stepMs, ...shape };
    try {
      for await (const { head, cells } of answerQuery(stores, query, allowance)) {
        if (!isOwn(deployment, head.params.unit)) continue;
        for (let at = 0; at < cells.length; at += 2) {
          steps.add(cells[at]!);
          values.push(cells[at + 1]! / per);
        }
      }
    } finally {
      allowance.release();
    }
  }
  return { values, coveredMs: steps.size * stepMs };
}

/** The requests that stored history recommends for a deployment's replicas. */
export async function recommendFromHistory(
  stores: Stores,
  fleet: Fleet,
  deployment: Deployment,
  signal: AbortSignal,
): Promise<Size> {
  const cpu = await useOf(stores, fleet, deployment, "cpu", signal);
  const memory = await useOf(stores, fleet, deployment, "memory", signal);
  const largest = (key: keyof Size): number =>
    deployment.sites.reduce((most, { pooled }) => Math.max(most, pooled?.capacity[key] ?? 0), 0);
  return recommend({ cpu, memory }, deployment.settings, { cpu: largest("cpu"), memory: largest("memory") });
}
