import type { Deployment } from "./deployment.ts";
import { isAvailable, type Replica, type Site } from "./site.ts";

/**
 * Replicas in the order in which they are best spared: those that do not serve, then those that no other deployment
 * needs beside it, then so that the rest stay spread, and among equals from the emptiest node, which may then go off.
 */
export function sparedFirst(
  deployment: Deployment,
  replicas: readonly Replica[],
  all: Iterable<Deployment>,
): Replica[] {
  const { spreadBy } = deployment.settings;
  const dependents = [...all].filter(({ partners }) => partners.includes(deployment));
  const depths = new Map<Site | string | undefined, number>();
  const deeper = (place: Site | string | undefined): number =>
    depths.set(place, (depths.get(place) ?? 0) + 1).get(place)!;
  // A replica's depth is how many of its node, or of its zone, are more worth keeping.
  const rows = replicas
    .toSorted((a, b) => Number(isAvailable(b)) - Number(isAvailable(a)) || a.startedAt - b.startedAt)
    .map((replica) => {
      const { site } = replica;
      const onNode = deeper(site);
      const isNeeded = onNode === 1 && dependents.some((other) => other.stayingOn(site) > 0);
      const worth = (isAvailable(replica) ? 4 : 0) + (site.cordoned ? 0 : isNeeded ? 2 : 1);
      return { replica, worth, onNode, inZone: 0, load: site.requested.cpu };
    })
    .sort((a, b) => b.worth - a.worth || a.onNode - b.onNode || b.load - a.load);
  if (spreadBy) for (const row of rows) row.inZone = deeper(row.replica.site.labels[spreadBy]);
  return rows
    .sort((a, b) => b.worth - a.worth || a.inZone - b.inZone)
    .map(({ replica }) => replica)
    .reverse();
}
