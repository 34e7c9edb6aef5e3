import { instancesOf, probeFacts } from "../../shared/facts/catalogue.ts";
import type { Fact } from "../../shared/facts/fact.ts";
import type { Layout, Sample, Series } from "../../shared/series.ts";
import { exposureOf, metricOf, type Exposure, type Metric } from "./metric.ts";

/** Its raw series are codes that mean nothing outside, so its facts are shown. */
const SHOWN_AS_FACTS = "services";

export const snakeCase = (name: string): string => name.replaceAll(/([a-z])([A-Z])/g, "$1_$2").toLowerCase();

/** The metrics of a layout, and how to read them from its samples. */
export class Table {
  readonly metrics: Metric[] = [];
  /** For each metric, a place among the sample's values or a function of the sample. */
  readonly #sources: (number | ((sample: Sample) => number))[] = [];
  readonly #conversions: Exposure["convert"][] = [];

  /** `besides` may give a raw series a further name. */
  constructor(layout: Layout, besides?: (series: Series) => Exposure | undefined) {
    const keys = new Set<string>();
    const add = (exposure: Exposure | undefined, source: number | ((sample: Sample) => number)): void => {
      const metric = exposure && metricOf(exposure);
      if (!metric || keys.has(metric.key)) return;
      keys.add(metric.key);
      this.metrics.push(metric);
      this.#sources.push(source);
      this.#conversions.push(exposure.convert);
    };
    for (const [place, series] of layout.series.entries()) {
      add(exposureOf(layout.probe, series), place);
      add(besides?.(series), place);
    }
    if (layout.probe !== SHOWN_AS_FACTS) return;
    for (const fact of probeFacts.values()) {
      if (fact.probe === layout.probe) for (const [exposure, read] of factMetrics(fact, layout)) add(exposure, read);
    }
  }

  /** A value for each metric, in a new array. NaN is a missing reading. */
  read(sample: Sample): number[] {
    return this.#sources.map((source, at) => {
      const raw = typeof source === "number" ? sample.values[source]! : source(sample);
      return this.#conversions[at]?.(raw) ?? raw;
    });
  }
}

/** A fact of words has a series for each word, of which only the present one has a value. */
function* factMetrics(fact: Fact, layout: Layout): Generator<[Exposure, (sample: Sample) => number]> {
  const name = `wakeherd_${snakeCase(fact.name).replaceAll(".", "_")}`;
  const family = { name, type: "gauge", help: `${fact.description}.` } as const;
  for (const instance of instancesOf(fact, layout)) {
    const labels = instance.params;
    if (fact.type !== "string") yield [{ name, family, labels }, (sample) => Number(instance.read(sample))];
    for (const state of fact.values ?? []) {
      yield [{ name, family, labels: { ...labels, state } }, (sample) => (instance.read(sample) === state ? 1 : NaN)];
    }
  }
}
