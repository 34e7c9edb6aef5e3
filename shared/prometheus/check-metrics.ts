// The series of checks in Prometheus' terms: an exporter's under its own names, and the rest under Wakeherd's.
import { CHECK_LABEL, METRIC_TYPES, METRICS_PROBE, ownLabels, TYPE_LABEL, UNIT_LABEL } from "../facts/metrics.ts";
import type { MetricType } from "../facts/metrics.ts";
import type { Labels } from "../node.ts";
import type { Sample, Series } from "../series.ts";
import type { MetricPoint } from "./text.ts";

export interface ExposedSeries {
  name: string;
  /** The name in its TYPE line, which for a histogram or summary lacks `_bucket`, `_sum` or `_count`. */
  family: string;
  type: MetricType;
  help: string;
  labels: Labels;
  /** The raw value times this is the exposed one. */
  scale: number;
}

const verdicts = new Map<string, [name: string, help: string, scale: number]>([
  ["check_up", ["wakeherd_check_up", "1 if the check passes.", 1]],
  ["check_state", ["wakeherd_check_state", "The last attempt: 0 ok, 1 warning, 2 critical, 3 unknown.", 1]],
  ["check_latency_us", ["wakeherd_check_latency_seconds", "How long the last answer took.", 1e-6]],
  ["check_status", ["wakeherd_check_http_status", "The HTTP status of the last answer.", 1]],
  ["check_certificate_s", ["wakeherd_check_certificate_left_seconds", "Time until a certificate expires.", 1]],
  [
    "check_certificate_permille",
    ["wakeherd_check_certificate_left_ratio", "The share of its life that is left.", 1e-3],
  ],
]);

const UNITS = ["seconds", "bytes", "percent"];

/** Names come from agents, so they are not taken on trust. */
const isMetricName = (name: string): boolean => /^[a-zA-Z_:][\w:]*$/.test(name);
const isLabelName = (name: string): boolean => /^[a-zA-Z_]\w*$/.test(name);

function ofMetric(series: Series): ExposedSeries | undefined {
  const { name, labels: { [CHECK_LABEL]: check = "", [TYPE_LABEL]: given, [UNIT_LABEL]: unit } = {} } = series;
  const type = METRIC_TYPES.find((each) => each === given);
  if (!type) return undefined;
  if (unit !== undefined) {
    const family = `wakeherd_plugin_${type === "counter" ? "total" : UNITS.includes(unit) ? unit : "value"}`;
    return { name: family, family, type, help: "Performance data.", labels: { check, label: name }, scale: 1 };
  }
  const own = ownLabels(series).map(([key, value]) => [key === "check" ? "exported_check" : key, value] as const);
  if (!isMetricName(name) || !own.every(([key]) => isLabelName(key))) return undefined;
  const labels: Labels = { ...Object.fromEntries(own), check };
  const hasParts = type === "histogram" || (type === "summary" && labels.quantile === undefined);
  const family = hasParts ? name.replace(/_(bucket|sum|count)$/, "") : name;
  return { name, family, type, help: "Read by a check.", labels, scale: 1 };
}

/** `undefined` for a series that is not exposed, and for those of other probes. */
export function exposedSeries(probe: string, series: Series): ExposedSeries | undefined {
  if (probe === METRICS_PROBE) return ofMetric(series);
  const verdict = probe === "checks" ? verdicts.get(series.name) : undefined;
  if (!verdict) return undefined;
  const [name, help, scale] = verdict;
  return { name, family: name, type: "gauge", help, labels: { check: series.labels?.name ?? "" }, scale };
}

export function checkMetrics({ layout, values }: Sample): MetricPoint[] {
  return layout.series.flatMap((series, index) => {
    const exposed = exposedSeries(layout.probe, series);
    if (!exposed) return [];
    const { name, family, type, help, labels, scale } = exposed;
    return { family: { name: family, type, help }, name, labels, value: values[index]! * scale };
  });
}
