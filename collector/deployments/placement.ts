import { MOST_REPLICAS_A_NODE, type Size } from "../../shared/deployments/notes.ts";
import type { Deployment } from "./deployment.ts";
import { NumberHeap } from "./number-heap.ts";
import { inSight, type Site } from "./site.ts";
import { describeSize } from "./vertical.ts";

/** Less than any request, and more than the error of a sum of them. */
const SLACK = 1e-7;
// A node's rank is one number, whose digits are its unmet wishes, its replicas of this kind, its load and its index.
const LOAD = 2 ** 20;
const COUNT = LOAD * 2 ** 10;
const UNMET = COUNT * 2 ** 8;
/** Outweighs all wishes together. */
const CRASHED_THERE = 128;

export function fits({ room, requested }: Site, size: Size, freed?: Size): boolean {
  return (
    (size.cpu === 0 || requested.cpu - (freed?.cpu ?? 0) + size.cpu <= room.cpu + SLACK) &&
    (size.memory === 0 || requested.memory - (freed?.memory ?? 0) + size.memory <= room.memory)
  );
}

export function isOpen(site: Site): boolean {
  return inSight(site) && !site.cordoned && site.pooled?.state === "on";
}

function hasSlot(deployment: Deployment, site: Site): boolean {
  const own = deployment.bySite.get(site)?.length ?? 0;
  return own < deployment.mostANode && site.replicas.size < MOST_REPLICAS_A_NODE;
}

/** Whether a replica could run on the node, if that were on and not cordoned. */
export function couldTake(deployment: Deployment, site: Site): boolean {
  const hasRoom = fits(site, deployment.memory.requests) && hasSlot(deployment, site);
  return hasRoom && deployment.suits(site) && deployment.getsOn(site);
}

/** The nodes with one value of the label that a deployment is spread by. */
interface Zone {
  replicas: number;
  heap: NumberHeap;
}

/** Hands out the best node for each further replica: by wishes, then spread over zones and nodes, then by load. */
export class Placer {
  readonly #deployment: Deployment;
  readonly #unmet: (site: Site) => number;
  readonly #zones: Zone[];

  constructor(deployment: Deployment, all: ReadonlyMap<string, Deployment>) {
    const { sites, settings } = (this.#deployment = deployment);
    this.#unmet = unmetWishes(deployment, all);
    const zones = new Map<string | undefined, { replicas: number; ranks: number[] }>();
    let zone = { replicas: 0, ranks: [] as number[] };
    if (!settings.spreadBy) zones.set(undefined, zone);
    for (let index = 0; index < sites.length; index++) {
      const site = sites[index]!;
      if (settings.spreadBy) {
        const value = site.labels[settings.spreadBy];
        if (!zones.has(value)) zones.set(value, { replicas: 0, ranks: [] });
        zone = zones.get(value)!;
        zone.replicas += this.#lasting(site);
      }
      if (isOpen(site) && couldTake(deployment, site)) zone.ranks.push(this.#rank(site, index));
    }
    this.#zones = [...zones.values()].map(({ replicas, ranks }) => ({ replicas, heap: new NumberHeap(ranks) }));
  }

  /** Offers nodes to `take`, which adds a replica or declines, and says whether one was added. */
  place(take: (site: Site) => boolean): boolean {
    for (let zone = this.#bestZone(); zone; zone = this.#bestZone()) {
      const index = zone.heap.least! % LOAD;
      const site = this.#deployment.sites[index]!;
      const isTaken = take(site);
      zone.heap.replace(isTaken && couldTake(this.#deployment, site) ? this.#rank(site, index) : undefined);
      if (!isTaken) continue;
      zone.replicas++;
      return true;
    }
    return false;
  }

  #bestZone(): Zone | undefined {
    let best: Zone | undefined;
    for (const zone of this.#zones) {
      const rank = zone.heap.least;
      const bestRank = best?.heap.least ?? 0;
      if (rank === undefined) continue;
      const wishes = Math.floor(rank / UNMET) - Math.floor(bestRank / UNMET);
      if (!best || (wishes || zone.replicas - best.replicas || rank - bestRank) < 0) best = zone;
    }
    return best;
  }

  /** Those that are about to be replaced do not count, or a rolling restart would end lopsided. */
  #lasting(site: Site): number {
    const { bySite, revision, memory } = this.#deployment;
    const own = bySite.get(site);
    if (!own || site.draining) return 0;
    let count = 0;
    for (const { spec, leaving } of own)
      if (!leaving && spec.revision === revision && spec.round >= memory.round) count++;
    return count;
  }

  #rank(site: Site, index: number): number {
    const { requested, room } = site;
    const load = Math.min(1, Math.max(0, requested.cpu / room.cpu || 0, requested.memory / room.memory || 0));
    return this.#unmet(site) * UNMET + this.#lasting(site) * COUNT + Math.floor(load * 1023) * LOAD + index;
  }
}

function unmetWishes({ settings: { prefer }, memory }: Deployment, all: ReadonlyMap<string, Deployment>) {
  const labels = Object.entries(prefer.labels);
  const [near, far] = [prefer.with, prefer.apartFrom].map((names) => names.map((name) => all.get(name)!));
  const crashed = new Set(memory.crashes.nodes);
  if (labels.length + near!.length + far!.length + crashed.size === 0) return () => 0;
  return (site: Site): number => {
    let unmet = crashed.size > 0 && crashed.has(site.name) ? CRASHED_THERE : 0;
    for (const [key, value] of labels) if (site.labels[key] !== value) unmet++;
    for (const other of near!) if (other.stayingOn(site) === 0) unmet++;
    for (const other of far!) if (other.stayingOn(site) > 0) unmet++;
    return unmet;
  };
}

const NO_ROOM = "without room";

function obstacleOn(deployment: Deployment, site: Site): string {
  const { settings, memory, name } = deployment;
  if (site.templates?.has(settings.unit) === false) return `without ${settings.unit} under "templates" in its config`;
  if (!deployment.suits(site)) return "without the required labels";
  if (site.cordoned) return "cordoned";
  if (site.state !== "up") return site.stateWord;
  if (!isOpen(site)) return site.pooled?.state === "unusable" ? "not usable by its pool" : "not heard from yet";
  if (!deployment.getsOn(site)) return "ruled out by affinity";
  if (!fits(site, memory.requests)) return NO_ROOM;
  if (hasSlot(deployment, site)) return "held by the gate";
  return settings.require.apartFrom.includes(name) ? "with a replica already" : "without a free port or slot";
}

/** Such as `2 are off, web1 is without room for 0.5 cores`. */
export function obstacles(deployment: Deployment): string {
  const groups = new Map<string, { first: string; count: number }>();
  for (const site of deployment.sites) {
    const obstacle = obstacleOn(deployment, site);
    const group = groups.get(obstacle);
    if (group) group.count++;
    else groups.set(obstacle, { first: site.name, count: 1 });
  }
  const size = ` for ${describeSize(deployment.memory.requests)}`;
  return [...groups]
    .map(
      ([what, { first, count }]) =>
        `${count > 1 ? `${count} are` : `${first} is`} ${what}${what === NO_ROOM ? size : ""}`,
    )
    .join(", ");
}
