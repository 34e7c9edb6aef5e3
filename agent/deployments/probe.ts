import { REPLICAS_PROBE } from "../../shared/facts/replicas.ts";
import { NOTHING, type Probe } from "../probes/probe.ts";
import { InstanceReading } from "../probes/readings.ts";
import { CGROUP_SERIES, CgroupFiles, hierarchiesIn } from "../probes/system/cgroup-files.ts";
import type { Replicas } from "./replicas.ts";

/** The CPU and memory of ready replicas. What one uses to start says nothing about its load. */
export function replicasProbe(replicas: Replicas, sysfs: string, periodMs: number): Probe {
  const instances = new InstanceReading({ name: REPLICAS_PROBE, periodMs }, CGROUP_SERIES);
  const hierarchies = hierarchiesIn(sysfs);
  let open = new Map<string, CgroupFiles>();
  return {
    name: REPLICAS_PROBE,
    periodMs,
    read() {
      const ready = replicas
        .ready()
        .filter(([, cgroup]) => cgroup !== "")
        .sort(([a], [b]) => (a < b ? -1 : 1));
      const before = open;
      open = new Map(ready.map(([, path]) => [path, before.get(path) ?? new CgroupFiles(hierarchies, path)]));
      for (const [path, files] of before) if (!open.has(path)) files.close();
      return ready.length > 0
        ? instances.fill(ready.map(([unit, path]) => [{ unit }, open.get(path)!.read()]))
        : NOTHING;
    },
    close: () => open.forEach((files) => files.close()),
  };
}
