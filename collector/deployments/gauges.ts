import { unitOf, type Size } from "../../shared/deployments/notes.ts";
import { instancesOf, probeFacts } from "../../shared/facts/catalogue.ts";
import type { Fact } from "../../shared/facts/fact.ts";
import { replicaFacts, REPLICAS_PROBE } from "../../shared/facts/replicas.ts";
import type { Fleet, FleetNode } from "../fleet/fleet.ts";
import { freshOf } from "../fleet/latest.ts";
import type { Scale } from "./config.ts";
import type { Deployment } from "./deployment.ts";
import type { Measure } from "./horizontal.ts";
import { measuresOf } from "./measures.ts";
import { isAvailable, type Replica, type Site } from "./site.ts";

/** Each resource's fact, and how much of it makes a core or a byte. */
export const USE_FACTS: Record<keyof Size, { fact: Fact; per: number }> = {
  cpu: { fact: replicaFacts[0]!, per: 100 },
  memory: { fact: replicaFacts[1]!, per: 1 },
};

type FactTarget = Scale["facts"][number];

/** The sum of a fact's instances on a node, or of the one with `param`. */
function readFact(node: FleetNode | undefined, fact: Fact, param: string | undefined): number | undefined {
  const sample = freshOf(node, fact.probe)?.sample;
  let total: number | undefined;
  for (const instance of sample ? instancesOf(fact, sample.layout) : []) {
    if (param !== undefined && instance.params[fact.param!] !== param) continue;
    const value = instance.read(sample!);
    if (typeof value === "number") total = (total ?? 0) + value;
  }
  return total;
}

/** Each deployment's measures, read once a second and averaged until its next decision. */
export class Gauges {
  readonly #fleet: Fleet;
  readonly #rounds = new Map<Deployment, Measure[][]>();

  constructor(fleet: Fleet) {
    this.#fleet = fleet;
  }

  useOf({ site, spec }: Replica, key: keyof Size): number | undefined {
    const node = this.#fleet.named(site.name);
    if (!node?.latest.has(REPLICAS_PROBE)) return undefined;
    const value = readFact(node, USE_FACTS[key].fact, unitOf(spec));
    return value === undefined ? undefined : value / USE_FACTS[key].per;
  }

  read(deployment: Deployment): void {
    const facts = deployment.settings.scale!.facts.map((target) => this.#measureOf(deployment, target));
    const measures = [...measuresOf(deployment, (replica, key) => this.useOf(replica, key)), ...facts];
    if (!this.#rounds.has(deployment)) this.#rounds.set(deployment, []);
    this.#rounds.get(deployment)!.push(measures);
  }

  /** The mean of the totals, since a mean for each replica would count the load twice when it moves to a new one. */
  take(deployment: Deployment): Measure[] {
    const rounds = this.#rounds.get(deployment) ?? [];
    this.#rounds.delete(deployment);
    return (rounds.at(-1) ?? []).map((latest, at) => {
      const seen = rounds.map((round) => round[at]!).filter(({ total }) => total !== undefined);
      if (latest.total === undefined) return latest;
      const total = seen.reduce((sum, each) => sum + each.total!, 0) / seen.length;
      return { ...latest, total, unmeasured: Math.max(...seen.map(({ unmeasured }) => unmeasured)) };
    });
  }

  #measureOf(deployment: Deployment, { fact, param, nodes, target }: FactTarget): Measure {
    const { wanted } = deployment.memory;
    const serving = (site: Site): number => deployment.bySite.get(site)!.filter(isAvailable).length;
    // A node that is named may carry all of the load, so without its reading nothing shrinks.
    const sources = nodes
      ? [...nodes]
          .filter((name) => this.#fleet.named(name)?.state !== "off")
          .map((name) => ({ name, replicas: wanted }))
      : [...deployment.bySite.keys()].map((site) => ({ name: site.name, replicas: serving(site) }));
    let total: number | undefined;
    let [measured, unread] = [0, 0];
    for (const { name, replicas } of sources.filter((source) => source.replicas > 0)) {
      const value = readFact(this.#fleet.named(name), probeFacts.get(fact)!, param);
      if (value === undefined) unread += replicas;
      else [total, measured] = [(total ?? 0) + value, measured + replicas];
    }
    const unmeasured = Math.min(wanted, Math.max(unread, wanted - measured));
    return { name: param === undefined ? fact : `${fact} of ${param}`, total, unmeasured, request: target };
  }
}
