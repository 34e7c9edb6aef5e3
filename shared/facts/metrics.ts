// What scrapes, textfiles, plugins and modules report. A series keeps its own name and labels, and gets those below.
import type { Labels } from "../node.ts";
import type { Series } from "../series.ts";
import { valueRows, type Fact } from "./fact.ts";

export const METRICS_PROBE = "metrics";
/** The name of the check that read it. */
export const CHECK_LABEL = "__check";
/** A `MetricType`, or `rate` for a counter's twin, which holds its growth per second. */
export const TYPE_LABEL = "__type";
/** Only on a plugin's performance data, whose name is free text: `seconds`, `bytes`, `percent` or empty. */
export const UNIT_LABEL = "__unit";

export const METRIC_TYPES = ["counter", "gauge", "histogram", "summary", "untyped"] as const;
export type MetricType = (typeof METRIC_TYPES)[number];

/** A series' labels as its source gave them. */
export function ownLabels({ labels = {} }: Series): [string, string][] {
  return Object.entries(labels).filter(([key]) => !key.startsWith("__"));
}

/** Quotes are left out where nothing needs them, since people write this inside JSON. */
function labelsText(labels: [string, string][]): string {
  const pairs = labels
    .toSorted(([a], [b]) => (a < b ? -1 : 1))
    .map(([key, value]) => `${key}=${/[,"{}]|^\s|\s$/.test(value) ? JSON.stringify(value) : value}`);
  return pairs.length > 0 ? `{${pairs.join(",")}}` : "";
}

/** Such as `jvm/heap_bytes{area=old}`, from any order and quoting of the labels. */
export function canonicalSeries(text: string): string {
  const [, head, inner] = /^([^{]*)\{(.*)\}$/s.exec(text) ?? [];
  if (inner === undefined) return text;
  const pairs = [...inner.matchAll(/\s*(\w+)\s*=\s*(?:("(?:[^"\\\p{Cc}]|\\["\\n])*")\s*|([^,"]*))(?:,|$)/guy)];
  if (pairs.map(([whole]) => whole).join("") !== inner) return text;
  const labels = pairs.map(([, key, quoted, bare]): [string, string] => [
    key!,
    quoted ? (JSON.parse(quoted) as string) : bare!.trim(),
  ]);
  return `${head}${labelsText(labels)}`;
}

/** `metric` is a metric's name, with or without its check's. */
export function isOfMetric(series: string, metric: string): boolean {
  const head = series.split("{", 1)[0]!;
  return head === metric || head.slice(head.indexOf("/") + 1) === metric;
}

function paramsOf(series: Series): Labels {
  return { series: `${series.labels?.[CHECK_LABEL] ?? ""}/${series.name}${labelsText(ownLabels(series))}` };
}

function metricFact(name: string, ofRates: boolean, description: string): Fact {
  const computeRows = valueRows();
  return {
    name,
    type: "number",
    unit: "",
    description,
    param: "series",
    probe: METRICS_PROBE,
    bind: (layout) =>
      layout.series.flatMap((series, index) => {
        if ((series.labels?.[TYPE_LABEL] === "rate") !== ofRates) return [];
        return {
          params: paramsOf(series),
          places: [index],
          compute: ({ values }) => values[index]!,
          computeRows,
          read: ({ values }) => (Number.isFinite(values[index]) ? values[index] : undefined),
        };
      }),
  };
}

export const metricFacts: readonly Fact[] = [
  metricFact(
    "metric.value",
    false,
    "A value from a scrape, textfile, plugin or module, named check/metric{label=value}",
  ),
  metricFact("metric.perSecond", true, "How fast such a counter grew between its last two readings"),
];
