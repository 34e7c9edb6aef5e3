import { CHECK_LABEL, TYPE_LABEL, UNIT_LABEL } from "../../shared/facts/metrics.ts";
import type { Series } from "../../shared/series.ts";
import { keyOf, type Metric } from "./metric-list.ts";

interface Row {
  /** The value's, and for a counter its rate's. */
  series: Series[];
  kind: string;
  value: number;
  at: number;
  rate: number;
}

function counts({ name, type }: Metric): boolean {
  if (type === "histogram" || type === "summary") return /_(sum|count)$/.test(name);
  return type === "counter" || (type === "untyped" && name.endsWith("_total"));
}

/**
 * The latest metrics of one check. Rates are worked out here, not from the frames as those of other probes are:
 * a frame repeats a value until its source is read again, which would make a rate of zeros and spikes.
 */
export class MetricTable {
  /** It stays the same array until the series change. */
  series: readonly Series[] = [];
  values = new Float64Array(0);
  readonly #check: string;
  #rows = new Map<string, Row>();

  constructor(check: string) {
    this.#check = check;
  }

  /** Without `metrics` the series stay and lose their values, since what cannot be read has not gone. */
  update(metrics: readonly Metric[] | undefined, now: number): void {
    if (!metrics) return void this.values.fill(NaN);
    const before = this.#rows;
    this.#rows = new Map();
    let isSame = metrics.length === before.size;
    for (const metric of metrics) {
      const key = keyOf(metric);
      const { value, at = now } = metric;
      const kind = `${metric.type} ${metric.unit}`;
      let row = before.get(key);
      // A plugin's `U` has no unit.
      if (!row || (row.kind !== kind && !Number.isNaN(value))) {
        row = { series: this.#seriesOf(metric), kind, value, at, rate: NaN };
        isSame = false;
      }
      // A fall is a reset, by an amount that nobody knows.
      const hasGrown = at > row.at && value >= row.value;
      if (at !== row.at || value !== row.value)
        row.rate = hasGrown ? ((value - row.value) * 1000) / (at - row.at) : NaN;
      this.#rows.set(key, Object.assign(row, { value, at }));
    }
    // Some exporters list their series in a new order each time, which must not cost a new layout.
    if (isSame) this.#rows = before;
    else this.series = [...this.#rows.values()].flatMap((row) => row.series);
    const rows = [...this.#rows.values()];
    this.values = Float64Array.from(rows.flatMap(({ series, value, rate }) => (series[1] ? [value, rate] : value)));
  }

  #seriesOf(metric: Metric): Series[] {
    const { name, type, unit } = metric;
    const labels = { ...metric.labels, [CHECK_LABEL]: this.#check, ...(unit !== undefined && { [UNIT_LABEL]: unit }) };
    return (counts(metric) ? [type, "rate"] : [type]).map((each) => ({
      name,
      labels: { ...labels, [TYPE_LABEL]: each },
    }));
  }
}
