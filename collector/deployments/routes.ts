import * as z from "zod";
import { Refusal } from "../../shared/refusal.ts";
import { suggest } from "../../shared/suggest.ts";
import { route, type Route } from "../api/routes.ts";
import { MOST_REPLICAS } from "./config.ts";
import type { Deployment } from "./deployment.ts";
import type { Gauges } from "./gauges.ts";
import { deploymentDetailJson, deploymentDetailShape, deploymentJson, deploymentShape } from "./json.ts";
import type { LiveDeployments } from "./live.ts";
import { endpointsOf } from "./orders.ts";

const params = z.object({ name: z.string() });

export function deploymentRoutes(live: LiveDeployments, gauges: Gauges): Route[] {
  const { planner } = live;
  function named(name: string): Deployment {
    const deployment = planner.deployments.get(name);
    if (deployment) return deployment;
    throw new Refusal(
      `the collector's config has no deployment "${name}"${suggest(name, [...planner.deployments.keys()])}`,
    );
  }
  return [
    route({
      method: "GET",
      path: "/deployments",
      scope: "read",
      summary: "List the deployments, and what each waits for",
      answer: z.array(deploymentShape),
      handle: () => [...planner.deployments.values()].map((each) => deploymentJson(each, live.isBlind)),
    }),
    route({
      method: "GET",
      path: "/deployments/:name",
      scope: "read",
      summary: "Show a deployment's replicas, and its decisions with their reasons",
      params,
      answer: deploymentDetailShape,
      handle: ({ params: { name } }) => deploymentDetailJson(named(name), live.isBlind, gauges),
    }),
    route({
      method: "GET",
      path: "/deployments/:name/endpoints",
      scope: "read",
      summary: "List the addresses and ports of a deployment's ready replicas",
      params,
      answer: z.array(z.object({ node: z.string(), address: z.string(), port: z.int() })),
      handle({ params: { name } }) {
        const deployment = named(name);
        if (!deployment.settings.ports) throw new Refusal(`${name} has no "ports", and so no endpoints`);
        return endpointsOf(deployment, live.addressOf);
      },
    }),
    route({
      method: "POST",
      path: "/deployments/:name/scale",
      scope: "operate",
      summary: "Set a deployment's count by hand, or leave it to the config again",
      params,
      body: z.strictObject({
        replicas: z.int().min(0).max(MOST_REPLICAS).nullable().describe("null: the config decides"),
      }),
      answer: deploymentShape,
      handle({ params: { name }, body: { replicas }, actor }) {
        const deployment = named(name);
        live.change((now) => planner.fix(deployment, replicas ?? undefined, actor, now));
        return deploymentJson(deployment, live.isBlind);
      },
    }),
    route({
      method: "POST",
      path: "/deployments/:name/restart",
      scope: "operate",
      summary: "Replace all of a deployment's replicas, each once its replacement is ready",
      params,
      answer: deploymentShape,
      handle({ params: { name }, actor }) {
        const deployment = named(name);
        live.change((now) => planner.restart(deployment, actor, now));
        return deploymentJson(deployment, live.isBlind);
      },
    }),
  ];
}
