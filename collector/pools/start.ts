import type { Route } from "../api/routes.ts";
import type { Core } from "../core.ts";
import type { PowerSwitch } from "../power/switch.ts";
import { PoolCalendar } from "../timetable/editing/calendar.ts";
import { classRoutes } from "../timetable/editing/routes.ts";
import type { Timetable } from "../timetable/timetable.ts";
import { forgetTimetables } from "../timetable/watch.ts";
import type { PoolsSetup } from "./config.ts";
import type { Workloads } from "./handovers.ts";
import { Pools } from "./pools.ts";
import { poolRoutes } from "./routes.ts";

const TURN_MS = 1000;
/** The least time between turns, for those that a manager or the gate asks for. */
const HURRIED_TURN_MS = 100;
/** Turns in a large fleet are spaced out, so that they take at most this share of the collector's time. */
const LARGEST_SHARE = 0.02;
const SLOWEST_TURN_MS = 10_000;
/** So long after their last turn, the pools no longer wait for the gate to get through large requests. */
const LONGEST_WAIT_MS = 30_000;

interface PoolsOptions extends Omit<Workloads, "hurry"> {
  config: PoolsSetup;
  power: PowerSwitch;
  /** For others who follow the classes. */
  timetableChanged?: (timetableOf: (pool: string) => Timetable | undefined) => void;
}

export async function startPools(
  core: Core,
  { config, power, builtIn, cordons, timetableChanged }: PoolsOptions,
): Promise<{ routes: Route[]; close(): void }> {
  forgetTimetables(core, Object.keys(config.pools));
  let timer: NodeJS.Timeout | undefined;
  /** By `performance.now()`: the soonest time for the next turn, unless it is set for then already. */
  let soonest: number | undefined;
  let turnedAt = performance.now();
  const turnIn = (ms: number): void => {
    clearTimeout(timer);
    timer = setTimeout(turn, ms).unref();
  };
  const hurry = (): void => {
    if (soonest !== undefined) turnIn(Math.max(0, soonest - performance.now()));
    soonest = undefined;
  };
  const turn = (): void => {
    const began = performance.now();
    soonest = undefined;
    // A plan that knew of half of a cordon would replace those nodes by ones that are about to follow.
    if (cordons?.isMidway() && began - turnedAt < LONGEST_WAIT_MS) return turnIn(HURRIED_TURN_MS);
    turnedAt = began;
    void pools.turn(Date.now());
    const pause = Math.min(SLOWEST_TURN_MS, (performance.now() - began) / LARGEST_SHARE);
    soonest = performance.now() + Math.max(HURRIED_TURN_MS, pause);
    turnIn(Math.max(TURN_MS, pause));
  };
  const timetableOf = (name: string): Timetable | undefined => calendars.get(name)!.current;
  const changed = (): void => {
    pools.timetableChanged();
    timetableChanged?.(timetableOf);
  };
  const pools: Pools = new Pools(core, config, power, timetableOf, {
    builtIn,
    cordons,
    hurry,
  });
  const calendars = new Map(
    Object.entries(config.pools).map(([pool, settings]) => [
      pool,
      new PoolCalendar(core, { pool, settings, timeZone: config.timeZone, changed }),
    ]),
  );
  // A turn without the classes would call off the wakes that were under way.
  await Promise.all([...calendars.values()].map(({ restored }) => restored));
  turn();
  return {
    routes: [...poolRoutes(pools), ...classRoutes((name) => calendars.get(pools.chosen(name)[0]!.name)!)],
    close() {
      clearTimeout(timer);
      soonest = undefined;
      for (const calendar of calendars.values()) calendar.close();
      pools.close();
    },
  };
}
