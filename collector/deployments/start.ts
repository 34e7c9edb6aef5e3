import { setTimeout as pause } from "node:timers/promises";
import { messageOf } from "../../shared/refusal.ts";
import type { Route } from "../api/routes.ts";
import type { Core } from "../core.ts";
import type { Stores } from "../history/query.ts";
import type { WorkloadManager } from "../workloads/workload.ts";
import { Alarms } from "./alarms.ts";
import type { Deployment } from "./deployment.ts";
import { Gauges } from "./gauges.ts";
import { LiveDeployments, type LiveParts } from "./live.ts";
import { recommendFromHistory } from "./past-use.ts";
import { deploymentRoutes } from "./routes.ts";

const TICK_MS = 1000;
/** History is read again after this share of the window, and for the first time soon after a start. */
const RESIZE = { share: 1 / 200, leastMs: 2000, firstMs: 60_000 };

export interface Deployments {
  /** Empty if there is nothing to tell the pools. */
  managers: WorkloadManager[];
  routes: Route[];
  close(): void;
}

export function startDeployments(core: Core, parts: LiveParts & { stores: Stores }): Deployments {
  const live = new LiveDeployments(core, parts);
  const { planner } = live;
  const [gauges, alarms, closing] = [new Gauges(core.fleet), new Alarms(core), new AbortController()];
  const decideAt = new Map<Deployment, number>();
  const resizeAt = new Map<Deployment, number>();
  const everyOf = ({ settings }: Deployment): number =>
    Math.max(RESIZE.leastMs, settings.vertical.window * RESIZE.share);

  function tick(): void {
    const now = live.now();
    for (const deployment of live.isBlind ? [] : planner.deployments.values()) {
      const { scale } = deployment.settings;
      if (!scale) continue;
      gauges.read(deployment);
      const isDue = now + TICK_MS / 2 >= (decideAt.get(deployment) ?? Infinity);
      if (isDue) planner.measure(deployment, gauges.take(deployment), now);
      if (isDue || !decideAt.has(deployment)) decideAt.set(deployment, now + scale.every);
    }
    live.turn();
    if (!live.isBlind) alarms.update(planner, now);
  }

  /** One deployment at a time, so that history is never asked much at once. */
  async function resize({ signal }: AbortController): Promise<void> {
    for (const each of planner.deployments.values())
      resizeAt.set(each, live.now() + Math.min(RESIZE.firstMs, everyOf(each)));
    while (await pause(TICK_MS, true, { signal, ref: false }).catch(() => false)) {
      for (const [deployment, at] of resizeAt) {
        if (live.now() < at || live.isBlind) continue;
        try {
          planner.recommend(
            deployment,
            await recommendFromHistory(parts.stores, core.fleet, deployment, signal),
            live.now(),
          );
        } catch (error) {
          if (signal.aborted) return;
          core.log.warn(`cannot recommend a size for ${deployment.name}: ${messageOf(error)}`);
        }
        resizeAt.set(deployment, live.now() + everyOf(deployment));
      }
    }
  }

  const isUsed = planner.sites.size > 0;
  // With no clock running, this is what ends the alarms of an earlier config.
  if (!isUsed) alarms.update(planner, live.now());
  const timer = isUsed ? setInterval(tick, TICK_MS).unref() : undefined;
  if (planner.deployments.size > 0) void resize(closing);
  return {
    managers: isUsed ? [live] : [],
    routes: deploymentRoutes(live, gauges),
    close() {
      closing.abort();
      clearInterval(timer);
      live.close();
    },
  };
}
