import type { PoolNode } from "../workloads/workload.ts";
import {
  causeOf,
  CORE_DUST,
  coresOn,
  finishOf,
  isOpen,
  opensAt,
  POOL_LAG_MS,
  type Host,
  type Job,
  type Worker,
} from "./model.ts";
import type { Booking } from "./plan.ts";

/** The pool staggers wakes in an order of its own, so any node of a batch this large may be the last. */
const WAKES_AT_ONCE = 128;
const LEAST_EXTENSION_MS = 2000;

export type Effect = { do: "start" | "stop"; worker: Worker } | { do: "run"; job: Job };

const isDue = (worker: Worker, now: number): boolean =>
  worker.state === "planned" && worker.until <= now && worker.after.every(({ state }) => state === "gone");

/**
 * One pool's nodes and workers. It carries out bookings in their order and not by their times, so whatever ends early
 * brings the rest forward, and nothing ever starts later than it was booked.
 */
export class Floor {
  readonly hosts = new Map<string, Host>();
  /** What has become of the bookings: they could be bettered, or can no longer be kept. */
  plan: "fresh" | "stale" | "void" = "fresh";
  /** Some job is booked to end late, or not at all, so any node that comes back is needed at once. */
  isBehind = false;
  dueAt = Infinity;
  /** Warm workers that wait for the rest of their next job's workers, or did. */
  readonly held = new Set<Worker>();
  readonly #staggerMs: number;
  readonly #touched = new Set<Host>();

  constructor(names: Iterable<string>, staggerMs: number) {
    this.#staggerMs = staggerMs;
    for (const name of names) {
      const times = { wakeMs: 0, bootsAt: 0, wantedBy: undefined, pausedUntil: 0, dueAt: Infinity };
      this.hosts.set(name, {
        name,
        state: "unusable",
        room: 0,
        memory: 0,
        types: [],
        cordoned: false,
        workers: [],
        ...times,
      });
    }
  }

  /** Something has happened on a node, which the next step looks at. */
  touch(host: Host, plan: "stale" | "void" = "stale"): void {
    this.#touched.add(host);
    if (this.plan !== "void") this.plan = plan;
  }

  setNodes(nodes: readonly PoolNode[], typesOn: (node: string) => readonly string[]): void {
    const dark = nodes.filter(({ state }) => state === "asleep" || state === "booting").length;
    let ahead = 0;
    for (const { name, state, capacity, others, bootMs, readyAt = 0 } of nodes) {
      const host = this.hosts.get(name)!;
      const [room, types] = [(capacity.cpu ?? 0) - (others.cpu ?? 0), typesOn(name)];
      const memory = (capacity.memory ?? Infinity) - (others.memory ?? 0);
      const isAsBefore = room === host.room && memory === host.memory && types === host.types;
      const wakes = Math.min(dark, Math.max(WAKES_AT_ONCE, state === "asleep" ? ++ahead : 0));
      host.wakeMs = Math.ceil(bootMs + 2 * POOL_LAG_MS + wakes * this.#staggerMs);
      host.bootsAt = Math.ceil(readyAt);
      if (state === host.state && isAsBefore) continue;
      const isLost = state !== host.state && (state === "unusable" || host.state === "unusable" || host.state === "on");
      const isNeeded = this.isBehind || host.workers.some(({ queue }) => queue.length > 0);
      this.touch(host, (isLost && isNeeded) || !isAsBefore ? "void" : "stale");
      Object.assign(host, { state, room, memory, types });
    }
  }

  clearBookings(): void {
    for (const host of this.hosts.values()) {
      if (host.workers.length === 0) continue;
      host.workers = host.workers.filter(({ state }) => state !== "planned");
      for (const worker of host.workers) Object.assign(worker, { queue: [], yieldsAt: Infinity });
      this.#touched.add(host);
    }
  }

  book({ job, on, finish }: Booking): void {
    job.on = on;
    job.finish = finish;
    for (const worker of on) {
      if (worker.state === "planned" && !worker.host.workers.includes(worker)) this.place(worker);
      // Behind another job it changes nothing for now.
      if (worker.queue.push(job) === 1) this.#touched.add(worker.host);
    }
  }

  place(worker: Worker): void {
    worker.host.workers.push(worker);
    for (const earlier of worker.after) earlier.yieldsAt = Math.min(earlier.yieldsAt, worker.until);
    this.#touched.add(worker.host);
  }

  enter(worker: Worker, state: Worker["state"], now: number, until: number): void {
    Object.assign(worker, { state, since: now, until, after: [] });
    if (state === "gone") worker.host.workers = worker.host.workers.filter((each) => each !== worker);
  }

  step(now: number): Effect[] {
    const effects: Effect[] = [];
    if (now >= this.dueAt) {
      this.dueAt = Infinity;
      for (const host of this.hosts.values()) {
        if (host.dueAt <= now) this.#touched.add(host);
        else this.dueAt = Math.min(this.dueAt, host.dueAt);
      }
    }
    for (const host of this.#touched) {
      this.#touched.delete(host);
      host.dueAt = Infinity;
      for (const worker of host.workers) host.dueAt = Math.min(host.dueAt, this.#advance(worker, now, effects));
      this.#want(host, now);
      this.dueAt = Math.min(this.dueAt, host.dueAt);
    }
    return effects;
  }

  #want(host: Host, now: number): void {
    const isWanted = (worker: Worker): boolean =>
      worker.state === "idle" ? worker.queue.length > 0 : isDue(worker, now);
    if (isOpen(host) || host.state === "unusable" || !host.workers.some(isWanted)) host.wantedBy = undefined;
    else if (host.wantedBy === undefined) host.wantedBy = opensAt(host, now);
    else if (now > host.wantedBy) {
      host.wantedBy = now + Math.ceil(host.wakeMs / 4);
      this.plan = "void";
    }
    host.dueAt = Math.min(host.dueAt, (host.wantedBy ?? Infinity) + 1);
  }

  /** Gives the time at which the worker has to be looked at again. */
  #advance(worker: Worker, now: number, effects: Effect[]): number {
    const { host, type, queue } = worker;
    if (worker.state === "planned") return this.#start(worker, now, effects);
    if (worker.state !== "idle") {
      if (now > worker.until) {
        // The longer it has taken, the longer it is likely to take yet. A job that is well over is not worth waiting for.
        const isWellOver = worker.job && now > worker.job.finish + LEAST_EXTENSION_MS;
        const leastMs = LEAST_EXTENSION_MS + (isWellOver ? type.startTime : 0);
        worker.until = now + Math.max(leastMs, Math.ceil((now - worker.since) / 2));
        this.plan = "void";
      }
      return worker.until + 1;
    }
    const [job] = queue;
    if (!job) {
      const keptUntil = host.cordoned || worker.kind.startsWith("#") ? 0 : Math.min(worker.until, worker.yieldsAt);
      if (now < keptUntil) return keptUntil;
      this.enter(worker, "stopping", now, now + type.stopTime);
      effects.push({ do: "stop", worker });
      return worker.until + 1;
    }
    if (!job.on.every((each) => each.state === "idle" && each.queue[0] === job && isOpen(each.host))) {
      this.held.add(worker);
      return Infinity;
    }
    job.finish = finishOf(job, now);
    for (const each of job.on) {
      each.job = each.queue.shift();
      this.enter(each, "busy", now, job.finish);
      if (each.host !== host) this.#touched.add(each.host);
    }
    effects.push({ do: "run", job });
    return job.finish + 1;
  }

  #start(worker: Worker, now: number, effects: Effect[]): number {
    const { host, type } = worker;
    if (!isDue(worker, now)) return worker.until > now ? worker.until : Infinity;
    if (!causeOf(worker)) {
      this.enter(worker, "gone", now, now);
      this.touch(host);
      return Infinity;
    }
    if (now < host.pausedUntil) return host.pausedUntil;
    const used = host.workers.reduce((sum, each) => sum + (each.state === "planned" ? 0 : coresOn(host, each.type)), 0);
    if (!isOpen(host) || used + coresOn(host, type) > host.room + CORE_DUST) return Infinity;
    this.enter(worker, "starting", now, now + type.startTime);
    effects.push({ do: "start", worker });
    return worker.until + 1;
  }
}
