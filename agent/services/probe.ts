import { SERVICE_SERIES, SERVICE_STATES, UP_IN_STATE } from "../../shared/facts/services.ts";
import type { Layout } from "../../shared/series.ts";
import type { Probe, Reading } from "../probes/probe.ts";
import type { ServiceWatch } from "./service-watch.ts";

/** Reports each service's state on every tick, and between ticks as soon as one changes. */
export class ServicesProbe implements Probe {
  readonly name = "services";
  periodMs: number;
  readonly #names: readonly string[];
  readonly #services: ServiceWatch;
  #layout: Layout;
  readonly #runs = new Map<string, string>();
  readonly #started: (service: string) => void;
  #ready: Promise<void> | undefined;
  #sent: Float64Array | undefined;
  #push: (() => void) | undefined;

  /** `started` is called when a service is first seen running in a new run. */
  constructor(names: string[], services: ServiceWatch, periodMs: number, started: (service: string) => void) {
    this.periodMs = periodMs;
    this.#names = names;
    this.#services = services;
    this.#started = started;
    this.#layout = {
      probe: this.name,
      periodMs,
      series: names.map((name) => ({ name: SERVICE_SERIES, labels: { name } })),
    };
    this.#ready = services.settled().then(() => (this.#ready = undefined));
  }

  read(): Reading | Promise<Reading> {
    if (this.#ready) return this.#ready.then(() => this.read());
    const reading = this.#look();
    this.#sent = reading.values;
    return reading;
  }

  setPeriod(periodMs: number): void {
    if (periodMs !== this.periodMs) this.#layout = { ...this.#layout, periodMs };
    this.periodMs = periodMs;
  }

  watch(changed: () => void): void {
    this.#push = changed;
  }

  /** Has the probe read and sent now, if a state differs from the one last sent. */
  pushChanges(): void {
    const sent = this.#sent;
    if (sent && this.#look().values.some((value, at) => !Object.is(value, sent[at]))) this.#push?.();
  }

  #look(): Reading {
    const values = new Float64Array(this.#names.length);
    const problems: string[] = [];
    this.#names.forEach((name, at) => {
      const { state, problem, run } = this.#services.status(name);
      values[at] = state ? SERVICE_STATES.indexOf(state) : NaN;
      if (problem) problems.push(`${name}: ${problem}`);
      else if (state && UP_IN_STATE[state] === false) problems.push(`${name} has ${state}`);
      if (state !== "running" || this.#runs.get(name) === run) return;
      this.#runs.set(name, run);
      this.#started(name);
    });
    return { layout: this.#layout, values, failure: problems.slice(0, 5).join("; ") || undefined };
  }
}
