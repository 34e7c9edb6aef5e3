import { CHECK_SERIES } from "../../shared/facts/services.ts";
import type { Layout } from "../../shared/series.ts";
import type { Probe, Reading } from "../probes/probe.ts";
import { Check } from "./check.ts";
import type { CheckConfig } from "./config.ts";

/** Reports each check's latest result on every tick, and between ticks as soon as a verdict changes. */
export class ChecksProbe implements Probe {
  readonly name = "checks";
  readonly periodMs: number;
  readonly #checks: readonly Check[];
  readonly #layout: Layout;
  readonly #values: Float64Array;
  #push: (() => void) | undefined;

  constructor(checks: Record<string, CheckConfig>, periodMs: number) {
    this.periodMs = periodMs;
    this.#checks = Object.entries(checks).map(([name, config]) => new Check(name, config, () => this.#push?.()));
    const series = this.#checks.flatMap((check) =>
      CHECK_SERIES.map((name) => ({ name, labels: { name: check.name } })),
    );
    this.#layout = { probe: this.name, periodMs, series };
    this.#values = new Float64Array(series.length);
  }

  read(): Reading {
    const problems: string[] = [];
    this.#checks.forEach((check, at) => {
      // A probe that the config leaves out is never read, and so sends no requests.
      check.begin();
      const { name, up, last } = check;
      const latencyUs = Math.round((last.latencyMs ?? NaN) * 1000);
      this.#values.set([Number(up), latencyUs, last.status ?? NaN], at * CHECK_SERIES.length);
      if (up === false || last.inconclusive) problems.push(`${name}: ${last.problem}`);
    });
    return { layout: this.#layout, values: this.#values, failure: problems.slice(0, 5).join("; ") || undefined };
  }

  watch(changed: () => void): void {
    this.#push = changed;
  }

  /** The checks that name the service, and those that name none: any of them may be about it. */
  concerning(service: string): Check[] {
    return this.#checks.filter(({ config }) => (config.service ?? service) === service);
  }

  close(): void {
    for (const check of this.#checks) check.close();
  }
}
