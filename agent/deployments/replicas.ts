import { join } from "node:path";
import { MOST_REPLICAS_A_NODE, unitOf, type ReplicaReport, type StartOrder } from "../../shared/deployments/notes.ts";
import type { Log } from "../../shared/log.ts";
import type { DeploymentOrder } from "../effectors/deployments.ts";
import type { Outcome } from "../effectors/outcome.ts";
import { Stored } from "../stored.ts";
import type { UnitStatus } from "../services/unit-state.ts";
import { UnitWatch } from "../services/unit-watch.ts";
import { ReadinessCheck } from "./readiness.ts";

const RETRY_MS = 5000;
const AT_REST = new Set(["failed", "exited", "stopped", "masked", "missing"]);

type Standing = Omit<ReplicaReport["replicas"][number], "spec">;

interface Kept extends StartOrder {
  wasReady: boolean;
  stopping: boolean;
}

interface Held extends Kept {
  unit: string;
  /** What systemd has yet to be told. */
  due?: "start" | "stop" | undefined;
  fault?: string | undefined;
  /** The check of the unit's present run. */
  watch?: { run: string; check: ReadinessCheck } | undefined;
  /** `undefined` only after the agent's start, until it has looked. */
  standing?: Standing | undefined;
}

interface Parts {
  dataDir: string;
  templates: readonly string[];
  log: Log;
  effect(order: DeploymentOrder): Promise<Outcome>;
  changed(): void;
}

/** The replicas that this node was told to run, and how each stands. */
export class Replicas {
  readonly #parts: Parts;
  readonly #file: Stored<Kept[]>;
  readonly #held = new Map<string, Held>();
  readonly #units: UnitWatch;
  #toldToStop: readonly string[] = [];
  #isBusy = false;
  #retry: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(parts: Parts) {
    this.#parts = parts;
    this.#file = new Stored(join(parts.dataDir, "replicas.json"), parts.log);
    for (const kept of this.#file.read() ?? []) {
      const unit = unitOf(kept.spec);
      if (!parts.templates.includes(kept.spec.template))
        parts.log.warn(`${unit} is left as it is, and no longer watched`);
      else this.#held.set(kept.spec.id, { ...kept, unit, due: kept.stopping ? "stop" : undefined });
    }
    const units = [...this.#held.values()].map(({ unit }) => unit);
    this.#units = new UnitWatch(units, { changed: () => this.#judge(), stopped: () => {} });
    void this.#work();
  }

  obey(start: readonly StartOrder[], stop: readonly string[]): void {
    this.#toldToStop = stop;
    const stopping = stop
      .flatMap((id) => this.#held.get(id) ?? [])
      .filter((held) => !held.stopping || this.#runsOn(held));
    for (const held of stopping) Object.assign(held, { stopping: true, due: "stop" });
    const added: Held[] = [];
    for (const order of start) {
      const unit = unitOf(order.spec);
      const isTaken = [...this.#held.values()].some((held) => held.unit === unit);
      if (isTaken || this.#held.size >= MOST_REPLICAS_A_NODE) continue;
      added.push({ ...order, unit, wasReady: false, stopping: false, due: "start" });
      this.#held.set(order.spec.id, added.at(-1)!);
    }
    if (added.length + stopping.length === 0) return;
    // What is not on disk would run on unwatched after a restart of the agent.
    if (!this.#save())
      for (const held of added) Object.assign(held, { due: undefined, fault: "its agent's disk is full" });
    this.#judge();
    void this.#work();
  }

  /** Nothing while it is not known how every replica stands: a guess could take one out of service. */
  report(): Pick<ReplicaReport, "replicas" | "stopped"> | undefined {
    const all = [...this.#held.values()];
    if (all.some(({ standing }) => !standing)) return undefined;
    const replicas = all.map(({ spec, standing }) => ({ spec, ...standing! }));
    return { replicas, stopped: this.#toldToStop.filter((id) => !this.#held.has(id)) };
  }

  /** The cgroup of each replica that is ready, by unit. */
  ready(): [unit: string, cgroup: string][] {
    return [...this.#held.values()]
      .filter(({ standing }) => standing?.phase === "ready")
      .map(({ unit }) => [unit, this.#units.known(unit)?.cgroup ?? ""]);
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#retry);
    this.#units.close();
    for (const { watch } of this.#held.values()) watch?.check.close();
  }

  #save(): boolean {
    const all = [...this.#held.values()];
    return this.#file.write(
      all.map(({ spec, limits, check, wasReady, stopping }) => ({ spec, limits, check, wasReady, stopping })),
    );
  }

  /** All that is due goes to the effector in one order, since each order costs a process. */
  async #work(): Promise<void> {
    const due = [...this.#held.values()].filter((held) => held.due).map((held) => ({ held, verb: held.due! }));
    if (this.#isBusy || this.#closed || due.length === 0) return;
    this.#isBusy = true;
    clearTimeout(this.#retry);
    const { status, reason, output } = await this.#parts.effect({
      replicas: due.map(({ held: { spec, limits }, verb }) => {
        return { verb, template: spec.template, instance: spec.instance, requests: spec.requests, limits };
      }),
    });
    const faults = status === "done" ? (JSON.parse(output) as string[]) : due.map(() => reason);
    this.#units.follow(due.map(({ held }) => held.unit));
    await this.#units.settled();
    let isStuck = false;
    for (const [at, { held, verb }] of due.entries()) {
      if (held.due !== verb) continue;
      held.fault = faults[at] || undefined;
      this.#parts.log[held.fault ? "warn" : "info"](`${verb} ${held.unit}: ${held.fault ?? "systemd has the order"}`);
      const mustRepeat = verb === "stop" && held.fault !== undefined && !this.#isAtRest(held);
      if (mustRepeat) isStuck = true;
      else held.due = undefined;
    }
    this.#isBusy = false;
    this.#judge();
    this.#retry = setTimeout(() => void this.#work(), isStuck ? RETRY_MS : 0).unref();
  }

  /** Somebody has started it again, or called off its stop. */
  #runsOn({ unit, due }: Held): boolean {
    const status = this.#units.known(unit);
    return !due && status?.state === "running" && !status.hasJob;
  }

  #isAtRest({ unit }: Held): boolean {
    return AT_REST.has(this.#units.known(unit)?.state ?? "");
  }

  #judge(): void {
    if (this.#closed) return;
    let [isChanged, mustSave] = [false, false];
    for (const held of this.#held.values()) {
      const status = this.#units.known(held.unit);
      if (held.stopping && !held.due && this.#isAtRest(held)) {
        this.#held.delete(held.spec.id);
        isChanged = mustSave = true;
      }
      this.#keepChecking(held, status);
      const standing = standingOf(held, status) ?? held.standing;
      isChanged ||= JSON.stringify(standing) !== JSON.stringify(held.standing);
      held.standing = standing;
      if (standing?.phase === "ready" && !held.wasReady) mustSave = held.wasReady = true;
    }
    if (mustSave) this.#save();
    if (isChanged) this.#parts.changed();
  }

  #keepChecking(held: Held, status: UnitStatus | undefined): void {
    // While systemd does not answer, the check goes on with the run that it knows.
    const run =
      held.stopping || held.due ? undefined : status ? status.state === "running" && status.run : held.watch?.run;
    if (run === held.watch?.run || !held.check) return;
    held.watch?.check.close();
    held.watch = undefined;
    if (typeof run !== "string") return;
    const wasReady = held.wasReady && !held.standing;
    held.watch = { run, check: new ReadinessCheck(held.check, held.spec.instance, wasReady, () => this.#judge()) };
  }
}

/** `undefined` if nothing new can be said. */
function standingOf(
  { stopping, due, fault, wasReady, check, watch, standing }: Held,
  status?: UnitStatus,
): Standing | undefined {
  const unready = (detail: string): Standing => ({ phase: wasReady ? "unready" : "starting", detail });
  if (stopping) return { phase: "stopping", detail: fault ?? "" };
  if (due) return unready("");
  if (fault) return { phase: "failed", detail: fault };
  if (status && AT_REST.has(status.state))
    return { phase: "failed", detail: status.problem ?? `its unit is ${status.state}` };
  if (status && status.state !== "running") return unready(`its unit is ${status.state}`);
  if (!check) return status && { phase: "ready", detail: "" };
  if (watch?.check.passes === undefined) return status && standing && unready("");
  return watch.check.passes ? { phase: "ready", detail: "" } : unready(watch.check.problem);
}
