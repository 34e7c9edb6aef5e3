import { instancesOf, probeFacts } from "../../shared/facts/catalogue.ts";
import { freshForMs } from "../../shared/series.ts";
import type { FleetNode, LatestSample } from "./fleet.ts";

/** `now` is `performance.now()`. */
export function isFresh({ sample, arrivedAt }: LatestSample, now: number): boolean {
  return now - arrivedAt <= freshForMs(sample.layout);
}

/** A probe's latest sample, while that speaks for the present. */
export function freshOf(node: FleetNode | undefined, probe: string): LatestSample | undefined {
  const latest = node?.latest.get(probe);
  return latest && isFresh(latest, performance.now()) ? latest : undefined;
}

/** The present value of a fact that has one instance. */
export function freshNumber(node: FleetNode, factName: string): number | undefined {
  const fact = probeFacts.get(factName);
  const sample = fact && freshOf(node, fact.probe)?.sample;
  const value = sample && instancesOf(fact, sample.layout)[0]?.read(sample);
  return typeof value === "number" ? value : undefined;
}
