import type { Routes } from "../api/routes.ts";
import type { Core } from "../core.ts";
import type { PowerSwitch } from "../power/switch.ts";
import { forgetTimetables, watchTimetable } from "../timetable/watch.ts";
import type { PoolsSetup } from "./config.ts";
import { Pools } from "./pools.ts";
import { poolRoutes } from "./routes.ts";

const TURN_MS = 1000;
/** Turns in a large fleet are spaced out, so that they take at most this share of the collector's time. */
const LARGEST_SHARE = 0.02;
const SLOWEST_TURN_MS = 10_000;

export function startPools(
  core: Core,
  { config, power }: { config: PoolsSetup; power: PowerSwitch },
): { routes: Routes; close(): void } {
  forgetTimetables(core, Object.keys(config.pools));
  const watches = new Map(
    Object.entries(config.pools).map(([name, settings]) => [
      name,
      watchTimetable(core, name, settings, config.timeZone, () => pools.timetableChanged()),
    ]),
  );
  const pools: Pools = new Pools(core, config, power, (name) => watches.get(name)!.current);
  let timer: NodeJS.Timeout;
  const turn = (): void => {
    const began = performance.now();
    void pools.turn(Date.now());
    const pause = Math.min(SLOWEST_TURN_MS, (performance.now() - began) / LARGEST_SHARE);
    timer = setTimeout(turn, Math.max(TURN_MS, pause)).unref();
  };
  turn();
  return {
    routes: poolRoutes(pools),
    close() {
      clearTimeout(timer);
      for (const watch of watches.values()) watch.close();
      pools.close();
    },
  };
}
