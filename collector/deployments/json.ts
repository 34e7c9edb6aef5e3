import * as z from "zod";
import { REPORTED_PHASES, unitOf, type Size } from "../../shared/deployments/notes.ts";
import { iso } from "../../shared/time-text.ts";
import { timeShape } from "../api/shapes.ts";
import { byName } from "../fleet/name-order.ts";
import { followingOf } from "./departures.ts";
import type { Decision, Deployment } from "./deployment.ts";
import type { Gauges } from "./gauges.ts";
import { inSight, type Replica } from "./site.ts";

const size = z.object({
  cpu: z.number().nullable().describe("Cores"),
  memory: z.number().nullable().describe("Bytes"),
});

const decisionShape = z.object({
  time: timeShape,
  kind: z.enum(["scale", "resize", "replace", "restart", "backoff"]),
  from: z.int(),
  to: z.int(),
  reason: z.string(),
  by: z.string().nullable(),
});

export const deploymentShape = z
  .object({
    name: z.string(),
    unit: z.string(),
    pool: z.string(),
    state: z.enum(["steady", "changing", "waiting", "failing", "unknown"]),
    wanted: z.int(),
    ready: z.int(),
    outdated: z.int().describe("Replicas that a drain, a restart or new settings have yet to replace"),
    keep: z.int().describe("How many its budget keeps available"),
    scale: z.object({ min: z.int(), max: z.int() }).nullable(),
    fixedBy: z.string().nullable().describe("Who set the count by hand"),
    verdict: z.string().describe("The latest result of horizontal scaling, also if it changed nothing"),
    waitsFor: z.array(z.string()),
    requests: size,
    vertical: z.object({ mode: z.enum(["off", "initial", "auto"]), recommended: size }),
    lastDecision: decisionShape.nullable(),
  })
  .meta({ id: "Deployment" });

const replicaShape = z.object({
  unit: z.string(),
  node: z.string(),
  state: z.enum([...REPORTED_PHASES, "withdrawn", "unknown"]),
  since: timeShape,
  detail: z.string(),
  requests: size,
  use: size,
});

export const deploymentDetailShape = deploymentShape.extend({
  replicas: z.array(replicaShape),
  decisions: z.array(decisionShape).describe("The latest, oldest first"),
  endpointFiles: z.array(z.object({ node: z.string(), current: z.boolean(), fault: z.string().nullable() })),
});

export type DeploymentJson = z.infer<typeof deploymentShape>;
export type DeploymentDetailJson = z.infer<typeof deploymentDetailShape>;

const sizeJson = ({ cpu, memory }: Size): z.infer<typeof size> => ({ cpu: cpu || null, memory: memory || null });
const decisionJson = (each: Decision): z.infer<typeof decisionShape> => ({
  ...each,
  time: iso(each.time),
  by: each.by ?? null,
});

function stateOf({ tally, memory, replicas }: Deployment): DeploymentJson["state"] {
  const isWhole = tally.available === memory.wanted && tally.outdated === 0;
  if (isWhole && replicas.size === memory.wanted) return "steady";
  if (!isWhole && memory.crashes.count > 1) return "failing";
  const isMoving = [...replicas].some(({ phase, leaving, site }) => inSight(site) && (leaving ?? phase !== "ready"));
  return isMoving ? "changing" : "waiting";
}

export function deploymentJson(deployment: Deployment, isBlind: boolean): DeploymentJson {
  const { name, settings, memory, tally, keep, verdict } = deployment;
  const { unit, pool, scale, vertical } = settings;
  const last = memory.decisions.at(-1);
  return {
    name,
    unit,
    pool,
    state: isBlind ? "unknown" : stateOf(deployment),
    wanted: memory.wanted,
    ready: tally.available,
    outdated: tally.outdated,
    keep,
    scale: scale ? { min: scale.min, max: scale.max } : null,
    fixedBy: memory.fixedBy ?? null,
    verdict,
    waitsFor: isBlind ? ["nodes have yet to report their replicas"] : tally.waits,
    requests: sizeJson(memory.requests),
    vertical: { mode: vertical.mode, recommended: sizeJson(memory.recommended) },
    lastDecision: last ? decisionJson(last) : null,
  };
}

function replicaJson(replica: Replica, gauges: Gauges): z.infer<typeof replicaShape> {
  const { spec, site, phase, since, detail, leaving } = replica;
  const state = leaving ? (leaving.ordered ? "stopping" : "withdrawn") : phase === "ordered" ? "starting" : phase;
  return {
    unit: unitOf(spec),
    node: site.name,
    state: inSight(site) ? state : "unknown",
    since: iso(since),
    detail: inSight(site) ? (leaving?.why ?? detail) : `its node is ${site.stateWord}`,
    requests: sizeJson(spec.requests),
    use: { cpu: gauges.useOf(replica, "cpu") ?? null, memory: gauges.useOf(replica, "memory") ?? null },
  };
}

export function deploymentDetailJson(deployment: Deployment, isBlind: boolean, gauges: Gauges): DeploymentDetailJson {
  const { replicas, memory, followers } = deployment;
  return {
    ...deploymentJson(deployment, isBlind),
    replicas: [...replicas]
      .sort((a, b) => byName.compare(a.site.name, b.site.name) || a.spec.instance - b.spec.instance)
      .map((replica) => replicaJson(replica, gauges)),
    decisions: memory.decisions.map(decisionJson),
    endpointFiles: [...followers].map((site) => {
      const { edition, fault = null } = followingOf(site, deployment);
      return { node: site.name, current: site.heard && edition === memory.edition, fault };
    }),
  };
}
