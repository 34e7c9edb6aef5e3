import type { PoolNode } from "../workloads/workload.ts";
import { backfill } from "./backfill.ts";
import { Floor, type Effect } from "./floor.ts";
import { finishOf, isReused, newWorker, type Job, type Worker } from "./model.ts";
import { Plan, type Booking } from "./plan.ts";

const PAUSE_AFTER_FAILURE_MS = 5000;
/** A spare worker takes a wait of this share of the start time, with so many jobs waiting. */
const LONG_WAIT = 0.25;
const LEAST_STREAM = 2;

/** Bounds the share of time that planning takes, by counting its effort, so that a simulation repeats exactly. */
class Ration {
  readonly #perMs: number;
  readonly #burstMs: number;
  /** It may be used from then on. */
  freeAt = -Infinity;

  constructor(perMs: number, burst: number) {
    this.#perMs = perMs;
    this.#burstMs = burst / perMs;
  }

  spend(effort: number, now: number): void {
    this.freeAt = Math.ceil(Math.max(this.freeAt, now - this.#burstMs) + effort / this.#perMs);
  }
}

interface Proposal {
  plan: Plan;
  bookings: Booking[];
}

/**
 * One pool's deadline queue. Every waiting job holds a booking that meets its deadline. A new plan, made earliest
 * deadline first, replaces the bookings only if it makes no job late, or if they cannot be kept anyway.
 */
export class Scheduler {
  readonly floor: Floor;
  readonly waiting = new Set<Job>();
  readonly #tidying = new Ration(2, 20_000);
  readonly #mending = new Ration(50, 200_000);
  readonly #trials = new Ration(50, 200_000);
  #plan: Plan;
  #lastDeadline = 0;
  #now = 0;

  constructor(nodes: Iterable<string>, staggerMs: number) {
    this.floor = new Floor(nodes, staggerMs);
    this.#plan = new Plan(this.floor.hosts.values(), []);
  }

  /** When `step` has something to do, unless something happens before. */
  get dueAt(): number {
    const { plan, dueAt } = this.floor;
    // With nothing waiting, the plan is only needed when a job comes.
    const planAt = plan === "fresh" || this.waiting.size === 0 ? Infinity : this.#ration.freeAt;
    return Math.min(dueAt, planAt, this.#plan.nextDesktopAt);
  }

  get #ration(): Ration {
    return this.floor.plan === "void" ? this.#mending : this.#tidying;
  }

  /** `typesOn` gives the same list for as long as a node allows the same. */
  setNodes(nodes: readonly PoolNode[], typesOn: (node: string) => readonly string[]): void {
    this.floor.setNodes(nodes, typesOn);
    this.#plan.nodesChanged();
  }

  setCordon(node: string, cordoned: boolean): void {
    const host = this.floor.hosts.get(node);
    if (!host) return;
    host.cordoned = cordoned;
    this.floor.touch(host);
    this.#plan.nodesChanged();
  }

  /** Takes the job if it can meet its deadline without making another late. */
  admit(job: Job, now: number): boolean {
    this.#replan(now);
    const draft = this.#plan.draft(job, now);
    const { finish } = draft.bookings.at(-1)!;
    if (finish <= job.deadline) {
      for (const booking of this.#plan.commit(draft)) this.#book(booking);
      if (job.deadline < this.#lastDeadline && this.floor.plan === "fresh") this.floor.plan = "stale";
      this.#addSpares([job], now, new Map());
    } else {
      const proposal = finish < Infinity && this.#squeezeIn(job, now);
      if (!proposal) return false;
      this.#adopt(proposal, now);
    }
    this.#lastDeadline = Math.max(this.#lastDeadline, job.deadline);
    this.waiting.add(job);
    return true;
  }

  /** For a job that was refused: the earliest deadline, in whole seconds from now, that would do. Infinity if none. */
  earliestMs(job: Job, now: number): number {
    let high = Math.ceil((this.#plan.draft(job, now).bookings.at(-1)!.finish - now) / 1000);
    let low = Math.floor((job.deadline - now) / 1000);
    while (high < Infinity && high - low > 1) {
      const middle = Math.floor((low + high) / 2);
      if (this.#squeezeIn({ ...job, deadline: now + middle * 1000 }, now)) high = middle;
      else low = middle;
    }
    return high * 1000;
  }

  /** Takes a job whatever that costs: a desktop, a rerun, or one that was admitted before a restart. */
  add(job: Job): void {
    this.waiting.add(Object.assign(job, { on: [], finish: Infinity }));
    this.floor.plan = "void";
  }

  /** A desktop's class now ends at another time. */
  holdUntil(job: Job, end: number): void {
    job.deadline = end;
    if (!this.waiting.has(job)) for (const worker of job.on) worker.until = job.finish = finishOf(job, 0);
    this.floor.plan = "void";
  }

  /** Takes back a worker that was made before a restart. */
  restore(of: Pick<Job, "type" | "kind">, node: string, state: Worker["state"], since: number, job?: Job): Worker {
    const host = this.floor.hosts.get(node)!;
    const worker = Object.assign(newWorker(of, host, []), { job });
    const lasts = state === "idle" ? of.type.keepWarm : state === "starting" ? of.type.startTime : of.type.stopTime;
    this.floor.enter(worker, state, since, job?.finish ?? since + lasts);
    job?.on.push(worker);
    host.workers.push(worker);
    this.floor.touch(host, "void");
    return worker;
  }

  /** The job has ended, or is no longer wanted. */
  remove(job: Job, now: number): void {
    const wasWaiting = this.waiting.delete(job);
    for (const worker of job.on) {
      if (wasWaiting) worker.queue = worker.queue.filter((each) => each !== job);
      else if (worker.job === job) {
        worker.job = undefined;
        if (worker.state === "busy") this.floor.enter(worker, "idle", now, now + worker.type.keepWarm);
      }
      this.floor.touch(worker.host);
    }
    // The plan may hold it without a booking.
    if (wasWaiting && job.from !== undefined) this.floor.plan = "void";
    job.on = [];
  }

  ready(worker: Worker, now: number): void {
    this.floor.enter(worker, "idle", now, now + worker.type.keepWarm);
    this.floor.touch(worker.host);
  }

  /** The worker is of no more use, and is being stopped. */
  discard(worker: Worker, now: number, failedToStart = false): void {
    if (failedToStart) worker.host.pausedUntil = now + PAUSE_AFTER_FAILURE_MS;
    this.floor.enter(worker, "stopping", now, now + worker.type.stopTime);
    this.floor.touch(worker.host, failedToStart || worker.queue.length > 0 ? "void" : "stale");
  }

  gone(worker: Worker, now: number): void {
    this.floor.enter(worker, "gone", now, now);
    this.floor.touch(worker.host, worker.queue.length > 0 ? "void" : "stale");
  }

  step(now: number): Effect[] {
    if (this.waiting.size > 0 || this.#plan.nextDesktopAt < Infinity) this.#replan(now);
    if (this.#plan.nextDesktopAt <= now) {
      for (const booking of this.#plan.commit(this.#plan.draftDesktops(now, now))) this.#book(booking);
    }
    backfill(this.floor, this.waiting, now);
    const effects = this.floor.step(now);
    for (const effect of effects) if (effect.do === "run") this.waiting.delete(effect.job);
    return effects;
  }

  #replan(now: number): void {
    // A clock that is set back must not stop the planning for as long.
    if (now < this.#now) for (const ration of [this.#tidying, this.#mending, this.#trials]) ration.freeAt = now;
    this.#now = now;
    const { floor } = this;
    if (floor.plan === "fresh" || now < this.#ration.freeAt) return;
    const proposal = this.#propose([...this.waiting], now, this.#ration, floor.plan === "void");
    floor.plan = "fresh";
    if (proposal) this.#adopt(proposal, now);
  }

  /** Under a flood of requests, not every one gets this second chance. */
  #squeezeIn(job: Job, now: number): Proposal | undefined {
    const mayHelp = job.deadline < this.#lastDeadline && now + job.runMs <= job.deadline;
    if (!mayHelp || now < this.#trials.freeAt) return undefined;
    return this.#propose([...this.waiting, Object.assign(job, { finish: 0 })], now, this.#trials, false);
  }

  #propose(jobs: Job[], now: number, ration: Ration, atAnyCost: boolean): Proposal | undefined {
    const desktops = jobs.filter(({ from }) => from !== undefined).sort((a, b) => a.from! - b.from!);
    const plan = new Plan(this.floor.hosts.values(), desktops);
    const bookings = plan.commit(plan.draftDesktops(now, now));
    // A worker that was made for one job alone would be wasted if another job took its room.
    const queue = jobs
      .filter(({ from }) => from === undefined)
      .sort((a, b) => Number(plan.hasBegun(b)) - Number(plan.hasBegun(a)) || a.deadline - b.deadline || a.id - b.id);
    const holds = queue.every((job) => {
      for (const booking of plan.commit(plan.draft(job, now))) bookings.push(booking);
      return atAnyCost || bookings.at(-1)!.finish <= Math.max(job.deadline, job.finish);
    });
    ration.spend(plan.effort + jobs.length, now);
    return holds ? { plan, bookings } : undefined;
  }

  #adopt({ plan, bookings }: Proposal, now: number): void {
    this.#plan = plan;
    this.#lastDeadline = 0;
    this.floor.clearBookings();
    for (const job of this.waiting) {
      job.on = [];
      if (job.from === undefined) this.#lastDeadline = Math.max(this.#lastDeadline, job.deadline);
    }
    for (const booking of bookings) this.floor.book(booking);
    this.floor.isBehind = bookings.some(({ job, finish }) => job.from === undefined && finish > job.deadline);
    const coming = new Map<string, number>();
    for (const { workers } of this.floor.hosts.values()) {
      for (const { kind, state } of workers) if (state === "starting") coming.set(kind, (coming.get(kind) ?? 0) + 1);
    }
    this.#addSpares(this.waiting, now, coming);
  }

  /**
   * Waiting for a warm worker can be each job's soonest way, and yet keep all of a stream waiting for nearly a start
   * time. So a long wait also has a worker made for the jobs to come. `coming` counts those being made, by kind.
   */
  #addSpares(jobs: Iterable<Job>, now: number, coming: Map<string, number>): void {
    const isWarm = ({ state }: Worker): boolean => state === "busy" || state === "idle";
    for (const job of jobs) {
      const { kind, type, on, finish } = job;
      const waitMs = finish - finishOf(job, now);
      if (!isReused(job) || on.length !== 1 || !isWarm(on[0]!) || waitMs <= type.startTime * LONG_WAIT) continue;
      coming.set(kind, (coming.get(kind) ?? 0) - 1);
      if (coming.get(kind)! >= 0 || this.waiting.size < LEAST_STREAM) continue;
      const worker = this.#plan.spare(job, now);
      if (!worker) return;
      this.floor.place(worker);
    }
  }

  /** A desktop that has been called off stays in the plan until the next one is made. */
  #book(booking: Booking): void {
    const isCalledOff = booking.job.from !== undefined && !this.waiting.has(booking.job);
    this.floor.book(booking);
    if (isCalledOff) for (const worker of booking.on) worker.queue.pop();
  }
}
