import type { Layout } from "../series.ts";
import type { Fact, FactInstance } from "./fact.ts";
import { machineFacts } from "./machine.ts";
import { metricFacts } from "./metrics.ts";
import { powerFacts } from "./power.ts";
import { replicaFacts } from "./replicas.ts";
import { serviceFacts } from "./services.ts";
import { agentFacts } from "./agent.ts";

/** Every fact that derives from a probe. */
export const probeFacts: ReadonlyMap<string, Fact> = new Map(
  [...machineFacts, ...serviceFacts, ...metricFacts, ...powerFacts, ...replicaFacts, ...agentFacts].map((fact) => [
    fact.name,
    fact,
  ]),
);

const bound = new WeakMap<Layout, Map<Fact, FactInstance[]>>();

/** The instances of a fact in a layout. The same pair always gives the same array. */
export function instancesOf(fact: Fact, layout: Layout): readonly FactInstance[] {
  let byFact = bound.get(layout);
  if (!byFact) bound.set(layout, (byFact = new Map()));
  let instances = byFact.get(fact);
  if (!instances) byFact.set(fact, (instances = fact.probe === layout.probe ? fact.bind(layout) : []));
  return instances;
}
