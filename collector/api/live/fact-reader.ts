import { instancesOf, probeFacts } from "../../../shared/facts/catalogue.ts";
import type { Fact, FactInstance, FactValue } from "../../../shared/facts/fact.ts";
import type { Layout } from "../../../shared/series.ts";
import type { FleetNode } from "../../fleet/fleet.ts";
import { isFresh } from "../../fleet/latest.ts";
import { isLowWorse, magnitudeOf, splitFactSpec } from "./fact-spec.ts";
import type { Reading } from "./protocol.ts";

export function factIn(spec: string): Fact | undefined {
  const [name, instance] = splitFactSpec(spec);
  const fact = probeFacts.get(name);
  return instance === undefined || fact?.param ? fact : undefined;
}

/** Reads a fact, or one instance of it, from nodes' latest samples. Every `now` is `performance.now()`. */
export class FactReader {
  readonly spec: string;
  readonly fact: Fact;
  readonly #instance: string | undefined;
  readonly #sign: number;
  /** Like machines share a layout, so the last one is often the next. */
  #layout: Layout | undefined;
  #instances: readonly FactInstance[] = [];

  constructor(spec: string) {
    this.spec = spec;
    this.fact = factIn(spec)!;
    this.#instance = splitFactSpec(spec)[1];
    this.#sign = isLowWorse(this.fact.name) ? -1 : 1;
  }

  /** The worst of the instances that pass `test`, unless the sample is stale. */
  read(node: FleetNode, now: number, test?: (value: FactValue) => boolean): Reading | undefined {
    const latest = node.latest.get(this.fact.probe);
    if (!latest || !isFresh(latest, now)) return undefined;
    const { layout } = latest.sample;
    if (layout !== this.#layout) this.#instances = instancesOf(this.fact, (this.#layout = layout));
    let worst: Reading | undefined;
    for (const instance of this.#instances) {
      if (this.#instance !== undefined && instance.params[this.fact.param!] !== this.#instance) continue;
      const value = instance.read(latest.sample);
      if (value === undefined || test?.(value) === false) continue;
      if (!worst || this.#badness(value) > this.#badness(worst.value!)) worst = { params: instance.params, value };
    }
    return worst;
  }

  /** The same reading as a number. */
  magnitude(node: FleetNode, now: number): number | undefined {
    const reading = this.read(node, now);
    return reading && magnitudeOf(this.fact, reading.value!);
  }

  /** A fact lists its healthy word first, and then the others from the worst on. */
  #badness(value: FactValue): number {
    const magnitude = magnitudeOf(this.fact, value);
    if (typeof value !== "string") return this.#sign * magnitude;
    return magnitude === 0 ? -Infinity : -magnitude;
  }
}
