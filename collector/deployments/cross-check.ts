import type * as z from "zod";
import { suggest } from "../../shared/suggest.ts";
import type { DeploymentsConfig } from "./config.ts";

function waitsForItself(deployments: DeploymentsConfig, name: string): boolean {
  const needed = new Set(deployments[name]!.require.with);
  for (const other of needed) for (const next of deployments[other]?.require?.with ?? []) needed.add(next);
  return needed.has(name);
}

/** A refinement of the whole config: what a deployment names must exist, and no two may claim one unit or port. */
export function checkDeployments(
  { deployments, pools }: { deployments: DeploymentsConfig; pools: Record<string, unknown> },
  context: z.core.$RefinementCtx,
): void {
  // An entry with a fault of its own arrives unparsed.
  if (context.issues.length > 0) return;
  const entries = Object.entries(deployments);
  entries.forEach(([name, settings], at) => {
    const { pool, unit, ports } = settings;
    const fault = (message: string, ...path: PropertyKey[]): void =>
      context.addIssue({ code: "custom", path: ["deployments", name, ...path], message });
    if (!Object.hasOwn(pools, pool)) fault(`there is no pool "${pool}"${suggest(pool, Object.keys(pools))}`, "pool");
    for (const kind of ["require", "prefer"] as const) {
      for (const key of ["with", "apartFrom"] as const) {
        settings[kind][key].forEach((other, index) => {
          if (Object.hasOwn(deployments, other) && deployments[other]!.pool === pool) return;
          const known = entries.filter(([, each]) => each.pool === pool).map(([each]) => each);
          fault(`the pool "${pool}" has no deployment "${other}"${suggest(other, known)}`, kind, key, index);
        });
      }
    }
    if (waitsForItself(deployments, name)) fault(`${name} would wait for itself, and never start`, "require", "with");
    for (const [other, earlier] of entries.slice(0, at)) {
      if (earlier.pool !== pool) continue;
      if (ports && earlier.ports) {
        const overlap = ports.first <= earlier.ports.last && earlier.ports.first <= ports.last;
        if (overlap) fault(`cannot overlap those of ${other}, which is in the same pool`, "ports");
      } else if (unit === earlier.unit) fault(`is also the unit of ${other}; give both "ports"`, "unit");
    }
  });
}
