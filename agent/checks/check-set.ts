import type { CheckConfig } from "../../shared/checks/check.ts";
import type { Probe } from "../probes/probe.ts";
import { Check } from "./check.ts";
import { MetricsProbe } from "./metrics-probe.ts";
import { ChecksProbe } from "./probe.ts";

/** Between the first runs of checks that start a process, so that many do not all start at once ever after. */
const STAGGER_MS = 100;

/** The checks that a node runs, which can change while it does. */
export class CheckSet {
  checks: readonly Check[] = [];
  #verdicts: ChecksProbe | undefined;
  #metrics: MetricsProbe | undefined;

  get probes(): Probe[] {
    return [this.#verdicts, this.#metrics].filter((probe) => probe !== undefined);
  }

  /** A check that stays as it was keeps its verdict, its pace and its rates. */
  set(configs: Record<string, CheckConfig>, intervalMs: number): void {
    const before = new Map(this.checks.map((check) => [JSON.stringify([check.name, check.config]), check]));
    const attempted = (verdictChanged: boolean): void => {
      if (verdictChanged) this.#verdicts?.verdictChanged();
      this.#metrics?.attempted();
    };
    let processes = 0;
    this.checks = Object.entries(configs).map(([name, config]) => {
      const key = JSON.stringify([name, config]);
      const kept = before.get(key);
      before.delete(key);
      const startsProcess = config.target.kind === "plugin" || config.target.kind === "module";
      return kept ?? new Check(name, config, startsProcess ? STAGGER_MS * processes++ : 0, attempted);
    });
    for (const gone of before.values()) gone.close();
    const measuring = this.checks.filter(({ config }) => "maxSeries" in config.target);
    this.#verdicts = this.checks.length > 0 ? new ChecksProbe(this.checks, intervalMs) : undefined;
    this.#metrics = measuring.length > 0 ? new MetricsProbe(measuring, intervalMs) : undefined;
  }

  /** The checks that name the service, and the HTTP and TCP checks that name none: any of them may be about it. */
  concerning(service: string): Check[] {
    return this.checks.filter(({ config: { service: named, target } }) =>
      named === undefined ? target.kind === "http" || target.kind === "tcp" : named === service,
    );
  }

  close(): void {
    for (const check of this.checks) check.close();
  }
}
