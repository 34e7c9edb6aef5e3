import type { Size } from "../../shared/deployments/notes.ts";
import type { Deployment } from "./deployment.ts";
import type { Measure } from "./horizontal.ts";
import { inSight, type Replica } from "./site.ts";

/** A deployment's CPU and memory, as far as it scales by them. `useOf` gives a replica's, if it has a reading. */
export function measuresOf(
  { settings: { scale, requests }, memory, replicas }: Deployment,
  useOf: (replica: Replica, key: keyof Size) => number | undefined,
): Measure[] {
  const targets = [
    { name: "CPU", key: "cpu", percent: scale?.targetCpuPercent },
    { name: "memory", key: "memory", percent: scale?.targetMemoryPercent },
  ] as const;
  return targets.flatMap(({ name, key, percent }) => {
    if (percent === undefined) return [];
    let [total, measured, unread] = [0, 0, 0];
    for (const replica of replicas) {
      const { phase, site, leaving } = replica;
      // One that is withdrawn may still carry load, but its memory goes to no other when it stops.
      if (phase !== "ready" || (leaving && (leaving.ordered || key === "memory"))) continue;
      const use = inSight(site) ? useOf(replica, key) : undefined;
      total += use ?? 0;
      if (use === undefined) unread++;
      else if (!leaving) measured++;
    }
    const unmeasured = Math.max(unread, memory.wanted - measured);
    return [{ name, total: measured > 0 ? total : undefined, unmeasured, request: requests[key], percent }];
  });
}
