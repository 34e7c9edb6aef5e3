import { setTimeout as delay } from "node:timers/promises";
import { formatDuration } from "../../shared/duration.ts";
import { UP_IN_STATE } from "../../shared/facts/services.ts";
import type { Command } from "../../shared/action.ts";
import { outcome, type Outcome } from "../effectors/outcome.ts";
import type { ServicesConfig } from "./config.ts";
import { startTimeOf, STOP_TIME_MS } from "./entries.ts";
import type { ServiceNotes, Stop } from "./notes.ts";
import { PidWatch } from "./pid-watch.ts";
import type { ServiceStatus } from "./status.ts";
import { UnitWatch } from "./unit-watch.ts";

export interface WatchedStatus extends ServiceStatus {
  stop: Stop | undefined;
}

type Verb = Extract<Command["action"], { service: string }>["type"];

const END_POLL_MS = 25;

/** Every configured service: what the system shows of it, seen in the light of the orders that it was given. */
export class ServiceWatch {
  readonly #services: ServicesConfig["services"];
  readonly #notes: ServiceNotes;
  readonly #units: UnitWatch;
  readonly #pidFiles = new Map<string, PidWatch>();
  readonly #sources = new Map<string, () => ServiceStatus>();
  readonly #underWay = new Map<string, { verb: Verb; run: string }>();
  readonly #changed: () => void;
  #closed = false;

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
        const { process: known, start } = notes.get(name);
        const startTimeMs = startTimeOf(service);
        const watch = new PidWatch(service.pidFile, known, startTimeMs, {
          changed,
          identified: (process) => notes.update(name, { process }),
        });
        // What the last agent started may still be on its way, and another start would make two.
        const left = start?.run === (known?.run ?? "") ? start.at + startTimeMs - Date.now() : 0;
        if (left > 0) watch.allowStart(Math.min(left, startTimeMs));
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
    const order = this.#pidFiles.has(name) ? this.#underWay.get(name) : undefined;
    let { state } = status;
    // A pid file's "starting" is only a grace, which a service that was stopped has no use for.
    const idle = state === "starting" ? this.#pidFiles.has(name) && !order : state && UP_IN_STATE[state] === false;
    if (state && this.#notes.get(name).isForgotten) {
      // Starting what somebody has stopped does more harm than leaving what has died.
      const assumed = idle ? { run: status.run, automatic: false } : undefined;
      this.#notes.update(name, { isForgotten: undefined, stop: assumed });
    }
    this.#notes.retry();
    const { stop } = this.#notes.get(name);
    if (stop && idle) state = "stopped";
    else if (state === "running" && order?.run === status.run) state = order.verb === "stop" ? "stopping" : "starting";
    return { ...status, state, stop };
  }

  /** Runs `act`, and keeps what it does to the service from being taken for a fault or for somebody else's order. */
  async during(name: string, verb: Verb, automatic: boolean, act: () => Promise<Outcome>): Promise<Outcome> {
    const { run, stop } = this.status(name);
    const service = this.#services[name]!;
    this.#underWay.set(name, { verb, run });
    if (verb === "stop") this.#notes.update(name, { stop: { run, automatic } });
    this.#allowStart(name, verb === "stop" ? undefined : run);
    this.#changed();

    let result = await act();
    if (result.status === "done" && verb !== "start" && "pidFile" in service) {
      const limitMs = verb === "stop" ? STOP_TIME_MS : startTimeOf(service);
      const fault = `The ${verb} command of ${name} succeeded, but the same process still runs after ${formatDuration(limitMs)}.`;
      if (!(await this.#ends(name, run, limitMs))) result = outcome("failed", fault, result.output);
    }
    // The order may outlive this agent, so its notes are left for the next one.
    if (this.#closed) return result;
    if ("unit" in service) this.#units.refresh([service.unit]);
    await this.settled();
    this.#underWay.delete(name);
    if (result.status !== "done") this.#allowStart(name, undefined);
    if (verb !== "stop") {
      if (stop && result.status !== "refused") this.#notes.update(name, { stop: undefined });
    } else if (result.status === "refused" || (result.status === "failed" && this.status(name).state === "running")) {
      this.#notes.update(name, { stop });
    }
    this.#changed();
    return result;
  }

  close(): void {
    this.#closed = true;
    this.#units.close();
    for (const watch of this.#pidFiles.values()) watch.close();
  }

  /** Gives a pid file's service its start time to replace a run, or with none, ends that time. */
  #allowStart(name: string, run: string | undefined): void {
    const watch = this.#pidFiles.get(name);
    if (!watch) return;
    watch.allowStart(run === undefined ? 0 : startTimeOf(this.#services[name]!));
    this.#notes.update(name, { start: run === undefined ? undefined : { at: Date.now(), run } });
  }

  /** A script's exit status proves little: it may have found the service "already running", or only sent a signal. */
  async #ends(name: string, run: string, limitMs: number): Promise<boolean> {
    const deadline = performance.now() + limitMs;
    while (!this.#closed && performance.now() < deadline) {
      const status = this.#sources.get(name)!();
      if (status.state !== "running" || status.run !== run) return true;
      await delay(END_POLL_MS);
    }
    return false;
  }

  #noteStopOf(unit: string): void {
    for (const [name, service] of Object.entries(this.#services)) {
      if (!("unit" in service) || service.unit !== unit || this.#underWay.get(name)?.verb === "stop") continue;
      this.#notes.update(name, { stop: { run: this.#units.status(unit).run, automatic: false } });
    }
  }
}
