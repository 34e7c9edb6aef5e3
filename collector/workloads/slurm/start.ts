import type { Scheduler } from "../../actions/scheduler.ts";
import type { Route } from "../../api/routes.ts";
import type { Core } from "../../core.ts";
import type { PoolsConfig } from "../../pools/config.ts";
import { slurmRoutes } from "./routes.ts";
import { Slurm } from "./slurm.ts";
import { announceBoots } from "./stayed-on.ts";

/** Connects the pools that Slurm manages to the gate, and gives the route that its programs call. */
export function startSlurm({ fleet }: Core, config: PoolsConfig, scheduler: Scheduler): Route[] {
  const pools = Object.entries(config).flatMap(([pool, { workloads }]) =>
    workloads instanceof Slurm ? [{ pool, slurm: workloads }] : [],
  );
  for (const { slurm } of pools) {
    const surveyed = announceBoots(fleet, scheduler);
    slurm.on("survey", (nodes) => surveyed(nodes, Date.now()));
  }
  return slurmRoutes(pools);
}
