import { MOST_METRIC_SERIES } from "../../shared/checks/check.ts";
import { METRICS_PROBE } from "../../shared/facts/metrics.ts";
import type { Layout, Series } from "../../shared/series.ts";
import type { Probe, Reading } from "../probes/probe.ts";
import type { Check } from "./check.ts";

/** The series' names travel again with every segment, and must leave room in it for readings. */
const MOST_BYTES = 640 * 1024;
const LONGEST_PERIOD_MS = 15_000;

/** Reports the latest metrics of the checks that have any, as often as the quickest of them is read. */
export class MetricsProbe implements Probe {
  readonly name = METRICS_PROBE;
  readonly periodMs: number;
  readonly #checks: readonly Check[];
  #made: { of: (readonly Series[])[]; taken: number[]; layout: Layout; failure: string | undefined } | undefined;
  #push: (() => void) | undefined;

  constructor(checks: readonly Check[], intervalMs: number) {
    this.#checks = checks;
    this.periodMs = Math.max(intervalMs, Math.min(LONGEST_PERIOD_MS, ...checks.map(({ config }) => config.everyMs)));
  }

  read(): Reading {
    if (this.#isOutdated()) this.#arrange();
    const { layout, taken, failure } = this.#made!;
    const values = new Float64Array(layout.series.length);
    let at = 0;
    this.#checks.forEach(({ metrics }, index) => {
      values.set(metrics.values.subarray(0, taken[index]), at);
      at += taken[index]!;
    });
    return { layout, values, failure };
  }

  watch(changed: () => void): void {
    this.#push = changed;
  }

  /** Has a check's first metrics sent at once. */
  attempted(): void {
    const isFirst = (index: number): boolean => this.#made?.of[index]!.length === 0;
    if (this.#checks.some(({ metrics }, index) => isFirst(index) && metrics.series.length > 0)) this.#push?.();
  }

  #isOutdated(): boolean {
    return !this.#made || this.#checks.some(({ metrics }, index) => metrics.series !== this.#made!.of[index]);
  }

  #arrange(): void {
    const of = this.#checks.map(({ metrics }) => metrics.series);
    const taken = of.map(() => 0);
    let [count, bytes] = [0, 0];
    // The smallest go first, so that one large exporter does not crowd out every other check.
    for (const index of [...of.keys()].sort((a, b) => of[a]!.length - of[b]!.length)) {
      for (const series of of[index]!) {
        bytes += Buffer.byteLength(JSON.stringify([series.labels, [series.name]]));
        if (++count > MOST_METRIC_SERIES || bytes > MOST_BYTES) break;
        taken[index]!++;
      }
    }
    const cut = this.#checks.filter((_, index) => taken[index]! < of[index]!.length).map(({ name }) => name);
    const limit = `the node's limit of ${MOST_METRIC_SERIES} series or ${MOST_BYTES / 1024} KiB of names`;
    const failure = cut.length > 0 ? `past ${limit}, series of ${cut.join(", ")} are left out` : undefined;
    const series = of.flatMap((each, index) => each.slice(0, taken[index]));
    this.#made = { of, taken, failure, layout: { probe: this.name, periodMs: this.periodMs, series } };
  }
}
