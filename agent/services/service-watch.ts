import { UP_IN_STATE } from "../../shared/facts/services.ts";
import type { Command } from "../../shared/action.ts";
import type { Outcome } from "../effectors/outcome.ts";
import type { ServicesConfig } from "./config.ts";
import { startTimeOf } from "./entries.ts";
import type { ServiceNotes, Stop } from "./notes.ts";
import { PidWatch } from "./pid-watch.ts";
import type { ServiceStatus } from "./status.ts";
import { UnitWatch } from "./unit-watch.ts";

export interface WatchedStatus extends ServiceStatus {
  stop: Stop | undefined;
}

type Verb = Extract<Command["action"], { service: string }>["type"];

/** Every configured service: what the system shows of it, seen in the light of the orders that it was given. */
export class ServiceWatch {
  readonly #services: ServicesConfig["services"];
  readonly #notes: ServiceNotes;
  readonly #units: UnitWatch;
  readonly #pidFiles = new Map<string, PidWatch>();
  readonly #sources = new Map<string, () => ServiceStatus>();
  readonly #underWay = new Map<string, { verb: Verb; run: string }>();
  readonly #changed: () => void;

  /** `changed` is called whenever a status may have changed. */
  constructor(services: ServicesConfig["services"], notes: ServiceNotes, changed: () => void) {
    this.#services = services;
    this.#notes = notes;
    this.#changed = changed;
    const units = Object.values(services).flatMap((service) => ("unit" in service ? service.unit : []));
    this.#units = new UnitWatch(units, { changed, stopped: (unit) => this.#noteStopOf(unit) });
    for (const [name, service] of Object.entries(services)) {
      if ("unit" in service) this.#sources.set(name, () => this.#units.status(service.unit));
      else {
        const watch = new PidWatch(service.pidFile, notes.get(name).process, startTimeOf(service), {
          changed,
          identified: (process) => notes.update(name, { process }),
        });
        this.#pidFiles.set(name, watch);
        this.#sources.set(name, () => watch.look());
      }
    }
  }

  /** Resolves once everything that systemd has announced shows in `status`. */
  settled(): Promise<void> {
    return this.#units.settled();
  }

  status(name: string): WatchedStatus {
    const status = this.#sources.get(name)!();
    const noted = this.#notes.get(name).stop;
    if (noted && status.run && status.run !== noted.run) this.#notes.update(name, { stop: undefined });
    const { stop } = this.#notes.get(name);
    const order = this.#pidFiles.has(name) ? this.#underWay.get(name) : undefined;
    let { state } = status;
    // A pid file's "starting" is only a grace, which a service that was stopped has no use for.
    const idle = state === "starting" ? this.#pidFiles.has(name) && !order : state && UP_IN_STATE[state] === false;
    if (stop && idle) state = "stopped";
    else if (state === "running" && order?.run === status.run) state = order.verb === "stop" ? "stopping" : "starting";
    return { ...status, state, stop };
  }

  /** Runs `act`, and keeps what it does to the service from being taken for a fault or for somebody else's order. */
  async during(name: string, verb: Verb, automatic: boolean, act: () => Promise<Outcome>): Promise<Outcome> {
    const { run, stop } = this.status(name);
    const service = this.#services[name]!;
    const pidFile = this.#pidFiles.get(name);
    this.#underWay.set(name, { verb, run });
    if (verb === "stop") this.#notes.update(name, { stop: { run, automatic } });
    pidFile?.allowStart(verb === "stop" ? 0 : startTimeOf(service));
    this.#changed();

    const outcome = await act();
    if ("unit" in service) this.#units.refresh([service.unit]);
    await this.settled();
    this.#underWay.delete(name);
    if (outcome.status !== "done") pidFile?.allowStart(0);
    if (verb !== "stop") {
      if (stop && outcome.status !== "refused") this.#notes.update(name, { stop: undefined });
    } else if (outcome.status === "refused" || (outcome.status === "failed" && this.status(name).state === "running")) {
      this.#notes.update(name, { stop });
    }
    this.#changed();
    return outcome;
  }

  close(): void {
    this.#units.close();
    for (const watch of this.#pidFiles.values()) watch.close();
  }

  #noteStopOf(unit: string): void {
    for (const [name, service] of Object.entries(this.#services)) {
      if (!("unit" in service) || service.unit !== unit || this.#underWay.get(name)?.verb === "stop") continue;
      this.#notes.update(name, { stop: { run: this.#units.status(unit).run, automatic: false } });
    }
  }
}
