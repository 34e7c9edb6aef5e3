import type { Route } from "../api/routes.ts";
import type { Core } from "../core.ts";
import type { PowerSwitch } from "../power/switch.ts";
import { PoolCalendar } from "../timetable/editing/calendar.ts";
import { classRoutes } from "../timetable/editing/routes.ts";
import { forgetTimetables } from "../timetable/watch.ts";
import type { WorkloadManager } from "../workloads/workload.ts";
import type { PoolsSetup } from "./config.ts";
import { Pools } from "./pools.ts";
import { poolRoutes } from "./routes.ts";

const TURN_MS = 1000;
/** Turns in a large fleet are spaced out, so that they take at most this share of the collector's time. */
const LARGEST_SHARE = 0.02;
const SLOWEST_TURN_MS = 10_000;

export async function startPools(
  core: Core,
  { config, power }: { config: PoolsSetup; power: PowerSwitch; builtIn?: readonly WorkloadManager[] },
): Promise<{ routes: Route[]; close(): void }> {
  forgetTimetables(core, Object.keys(config.pools));
  const pools: Pools = new Pools(core, config, power, (name) => calendars.get(name)!.current);
  const calendars = new Map(
    Object.entries(config.pools).map(([pool, settings]) => [
      pool,
      new PoolCalendar(core, { pool, settings, timeZone: config.timeZone, changed: () => pools.timetableChanged() }),
    ]),
  );
  // A turn without the classes would call off the wakes that were under way.
  await Promise.all([...calendars.values()].map(({ restored }) => restored));
  let timer: NodeJS.Timeout;
  const turn = (): void => {
    const began = performance.now();
    void pools.turn(Date.now());
    const pause = Math.min(SLOWEST_TURN_MS, (performance.now() - began) / LARGEST_SHARE);
    timer = setTimeout(turn, Math.max(TURN_MS, pause)).unref();
  };
  turn();
  return {
    routes: [...poolRoutes(pools), ...classRoutes((name) => calendars.get(pools.chosen(name)[0]!.name)!)],
    close() {
      clearTimeout(timer);
      for (const calendar of calendars.values()) calendar.close();
      pools.close();
    },
  };
}
