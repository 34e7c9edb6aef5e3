import type { MetricPoint } from "../../shared/prometheus/text.ts";
import type { Route } from "../api/routes.ts";
import type { Core } from "../core.ts";
import { watchStorage } from "../storage/alarm.ts";
import { ownPoints, type OwnParts } from "./own-points.ts";
import { metricsRoutes } from "./routes.ts";
import { Vitals } from "./vitals.ts";

export interface MetricsParts extends OwnParts {
  remote?: { points(): Iterable<MetricPoint> } | undefined;
}

/** `/metrics`, `/health`, and the alarms about the collector's own disk. */
export function startMetrics(core: Core, parts: MetricsParts): { routes: Route[]; close(): void } {
  const vitals = new Vitals(core, parts.intake);
  const own = ownPoints(core, vitals, parts);
  const routes = metricsRoutes(core.fleet, vitals, () => [...own(), ...(parts.remote?.points() ?? [])]);
  const stopWatching = watchStorage(core);
  return {
    routes,
    close() {
      vitals.close();
      stopWatching();
    },
  };
}
