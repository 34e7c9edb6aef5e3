import type { Labels } from "../../shared/node.ts";
import { exposedSeries } from "../../shared/prometheus/check-metrics.ts";
import { nodeMetric } from "../../shared/prometheus/node-metrics.ts";
import { labelPairs, type MetricFamily } from "../../shared/prometheus/text.ts";
import type { Series } from "../../shared/series.ts";

/** One series of a node in Prometheus' terms, without the labels that name the node. Equal ones are usually shared. */
export interface Metric {
  /** The family's name, or that with an ending such as `_bucket`. */
  readonly name: string;
  readonly family: MetricFamily;
  readonly labels: Labels;
  /** The name and labels as text, which tells metrics apart. */
  readonly key: string;
}

/** How a raw series appears outside. */
export interface Exposure extends Omit<Metric, "key"> {
  convert?: ((raw: number) => number) | undefined;
}

const MOST_SHARED = 100_000;
const shared = new Map<string, Metric>();

/** Agents are not trusted to be well, and one bad name would make a store refuse the whole fleet's data. */
export function validName(name: string): string {
  return name.replaceAll(/[^\w:]/g, "_").replace(/^(?=\d|$)/, "_");
}

/** `job` and all that starts with `instance` are the collector's, and what starts with `__` is the store's. */
export function validLabels(labels: Labels): Labels {
  const valid = new Map<string, string>();
  for (const [given, value] of Object.entries(labels)) {
    // To Prometheus an empty label is no label.
    if (value === "") continue;
    let name = validName(given.replaceAll(":", "_"));
    while (/^(?:job$|instance|__)/.test(name) || valid.has(name)) name = `exported_${name}`;
    valid.set(name, Buffer.from(value).toString());
  }
  return Object.fromEntries(valid);
}

export function metricOf(exposure: Exposure): Metric {
  const [name, labels] = [validName(exposure.name), validLabels(exposure.labels)];
  const key = `${name}{${labelPairs(labels)}`;
  let metric = shared.get(key);
  if (!metric) {
    if (shared.size >= MOST_SHARED) shared.clear();
    const family = { ...exposure.family, name: validName(exposure.family.name) };
    shared.set(key, (metric = { name, family, labels, key }));
  }
  return metric;
}

/** The series under node_exporter's name, or its own exporter's, if it has one. */
export function exposureOf(probe: string, series: Series): Exposure | undefined {
  const machine = nodeMetric(probe, series);
  if (machine) return { ...machine, name: machine.family.name };
  const checked = exposedSeries(probe, series);
  if (!checked) return undefined;
  const { name, family, type, help, labels, scale } = checked;
  return { name, family: { name: family, type, help }, labels, convert: (raw) => raw * scale };
}
