import { CHECK_STATES, type CheckSeries } from "../../shared/facts/services.ts";
import type { Layout } from "../../shared/series.ts";
import type { Probe, Reading } from "../probes/probe.ts";
import type { Check } from "./check.ts";

const readers: Record<CheckSeries, (check: Check) => number | undefined> = {
  check_up: ({ up }) => Number(up),
  check_state: ({ state }) => state && CHECK_STATES.indexOf(state),
  check_latency_us: ({ last }) => Math.round((last?.latencyMs ?? NaN) * 1000),
  check_status: ({ last }) => last?.status,
  check_certificate_s: ({ last }) => last?.certificateLeftS,
  check_certificate_permille: ({ last }) =>
    Math.floor((1000 * (last?.certificateLeftS ?? NaN)) / (last?.certificateLifeS ?? NaN)),
};

function seriesOf({ config: { target } }: Check): CheckSeries[] {
  const series: CheckSeries[] = ["check_up", "check_state", "check_latency_us"];
  if ("url" in target) series.push("check_status");
  const isHttps = target.kind === "http" && target.url.protocol === "https:";
  if (isHttps || target.kind === "tls" || target.kind === "certificate") {
    series.push("check_certificate_s", "check_certificate_permille");
  }
  return series;
}

function complaintOf({ name, up, last }: Check): string[] {
  const complaint = up === false || last?.inconclusive ? last?.problem : last?.warning;
  return complaint === undefined ? [] : [`${name}: ${complaint}`];
}

/** Reports each check's latest result on every tick, and between ticks as soon as a verdict changes. */
export class ChecksProbe implements Probe {
  readonly name = "checks";
  readonly periodMs: number;
  readonly #checks: readonly Check[];
  readonly #cells: { check: Check; name: CheckSeries }[];
  readonly #layout: Layout;
  readonly #values: Float64Array;
  #push: (() => void) | undefined;

  constructor(checks: readonly Check[], periodMs: number) {
    this.periodMs = periodMs;
    this.#checks = checks;
    this.#cells = checks.flatMap((check) => seriesOf(check).map((name) => ({ check, name })));
    const series = this.#cells.map(({ check, name }) => ({ name, labels: { name: check.name } }));
    this.#layout = { probe: this.name, periodMs, series };
    this.#values = new Float64Array(series.length);
  }

  read(): Reading {
    this.#cells.forEach(({ check, name }, at) => (this.#values[at] = readers[name](check) ?? NaN));
    const failure = this.#checks.flatMap(complaintOf).slice(0, 5).join("; ") || undefined;
    return { layout: this.#layout, values: this.#values, failure };
  }

  watch(changed: () => void): void {
    this.#push = changed;
  }

  verdictChanged(): void {
    this.#push?.();
  }
}
