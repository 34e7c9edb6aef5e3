import type { NodeId } from "../../shared/node.ts";
import type { Route } from "../api/routes.ts";
import type { Core, NoteChannel } from "../core.ts";
import type { WorkloadManager } from "../workloads/workload.ts";
import type { HostSources } from "./free-hosts.ts";
import { latencyMeter } from "./latency.ts";
import { Placer } from "./placer.ts";
import { Reservations } from "./reservations.ts";
import { placementRoutes } from "./routes.ts";
import { Runs } from "./runs.ts";

export interface PlacementParts extends Pick<HostSources, "cordons" | "power" | "others"> {
  notes: NoteChannel;
  pools: readonly string[];
  loadOf: (node: NodeId) => number | undefined;
}

export function startPlacement(
  core: Core,
  { notes, pools, loadOf, ...sources }: PlacementParts,
): { manager: WorkloadManager; routes: Route[]; close(): void } {
  const runs = new Runs(core);
  const reservations = new Reservations(core.fleet, runs, pools);
  const placer = new Placer(
    { core, runs, reservations, ...sources },
    { measure: latencyMeter(notes), loadOf: ({ id }) => loadOf(id) },
  );
  // Just after a start no agent is in sight yet, so runs that still lack hosts wait a little.
  const unplaced = runs.open().filter(({ placement }) => !placement);
  const resume = setTimeout(() => unplaced.forEach((run) => void placer.serve(run)), 10_000).unref();
  const timer = setInterval(() => runs.tick(), 1000).unref();
  return {
    manager: reservations,
    routes: placementRoutes(placer, runs),
    close() {
      clearTimeout(resume);
      clearInterval(timer);
      placer.close();
    },
  };
}
