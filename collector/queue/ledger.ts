import { randomBytes } from "node:crypto";
import type { Core } from "../core.ts";
import type { PoolsSetup } from "../pools/config.ts";
import type { WorkersConfig, WorkerType } from "./config.ts";
import { causeOf, finishOf, newJob, type Job, type Worker } from "./model.ts";
import type { JobRecord, JobState, WorkerRecord } from "./records.ts";
import { Scheduler } from "./scheduler.ts";
import { QueueStore } from "./store.ts";

const MOST_TRIES = 3;
const LEAST_PATIENCE_MS = 120_000;

export type QueueSetup = PoolsSetup & { workers: WorkersConfig };

/** The scheduler's job or worker, with what is stored of it. */
export interface LiveJob {
  record: JobRecord;
  job: Job;
}

export interface LiveWorker {
  record: WorkerRecord;
  /** None once the scheduler has given it up, while its node has yet to remove what is left. */
  worker: Worker | undefined;
}

/** Keeps the schedulers and the stored jobs and workers in step. It has no clock, and sends nothing. */
export class Ledger {
  readonly store: QueueStore;
  /** By pool. */
  readonly schedulers = new Map<string, Scheduler>();
  /** Those that wait or run. */
  readonly jobs = new Map<number, LiveJob>();
  /** By node, and then by id. */
  readonly workers = new Map<string, Map<string, LiveWorker>>();
  /** Nodes whose orders have changed. */
  readonly untold = new Set<string>();
  readonly #core: Core;
  readonly #byWorker = new Map<Worker, LiveWorker>();

  constructor(core: Core, setup: QueueSetup) {
    this.#core = core;
    this.store = new QueueStore(core.database);
    for (const { pool } of setup.workers.values()) {
      if (!this.schedulers.has(pool))
        this.schedulers.set(pool, new Scheduler(setup.pools[pool]!.nodes, setup.power.stagger));
    }
  }

  schedulerOf({ type }: { type: WorkerType }): Scheduler {
    return this.schedulers.get(type.pool)!;
  }

  liveJob(record: JobRecord, type: WorkerType): LiveJob {
    const job = newJob({ ...record, type, runMs: record.estimateMs, from: record.seat?.from });
    if (record.state === "running") job.finish = finishOf(job, record.started!);
    return { record, job };
  }

  track(live: LiveWorker): void {
    const { node, id } = live.record;
    if (!this.workers.get(node)?.set(id, live)) this.workers.set(node, new Map([[id, live]]));
    if (live.worker) this.#byWorker.set(live.worker, live);
  }

  workersOf({ record }: LiveJob): LiveWorker[] {
    return record.workerIds.flatMap((id, rank) => this.workers.get(record.nodes[rank]!)?.get(id) ?? []);
  }

  saveWorker({ record }: LiveWorker, changes: Partial<WorkerRecord> = {}): void {
    this.store.save("job_workers", record.id, Object.assign(record, changes));
    this.untold.add(record.node);
  }

  /** Does what the schedulers decide. */
  step(now: number): void {
    for (const scheduler of this.schedulers.values()) {
      for (const effect of scheduler.step(now)) {
        if (effect.do === "run") this.#run(this.jobs.get(effect.job.id)!, now);
        else if (effect.do === "start") this.#make(effect.worker, now);
        else this.saveWorker(this.#byWorker.get(effect.worker)!, { want: "remove", since: now });
      }
    }
  }

  end(live: LiveJob, state: JobState, now: number, details: Pick<JobRecord, "status" | "reason"> = {}): void {
    this.#release(live, now);
    this.jobs.delete(live.record.id);
    this.store.saveJob(Object.assign(live.record, { state, ended: now }, details));
  }

  /** The job has lost a worker through no fault of its own. */
  interrupt(live: LiveJob, cause: string, now: number): void {
    const { record, job } = live;
    const again = record.rerun && record.runs < MOST_TRIES;
    const message = `${record.seat ? `A desktop of ${record.seat.title || "a class"}` : `Job ${record.id}`} ${again ? "runs again" : "failed"}: ${cause}`;
    this.#core.events.record({ kind: "job", message }, "warn");
    if (!again) return this.end(live, "failed", now, { reason: cause });
    this.#release(live, now);
    this.store.saveJob(
      Object.assign(record, { state: "waiting", reason: cause, started: undefined, nodes: [], workerIds: [] }),
    );
    this.schedulerOf(job).add(job);
  }

  /** The worker did not start, or its node has lost it. With `isDead`, the node itself is gone. */
  lose(live: LiveWorker, cause: string, now: number, isDead: boolean): void {
    const { record, worker } = live;
    if (!worker) return;
    const scheduler = this.schedulerOf(worker);
    const [running, next] = [worker.job, worker.queue[0]].map((job) => job && this.jobs.get(job.id));
    const failedToStart = !isDead && worker.state === "starting";
    const hasEnded = record.task?.status !== undefined;
    this.saveWorker(live, { want: "remove", since: now });
    if (isDead) this.#abandon(live, now);
    else scheduler.discard(worker, now, failedToStart);
    if (running && !hasEnded) this.interrupt(running, cause, now);
    if (!failedToStart) return;
    const reason = `a worker did not start on ${record.node}: ${cause}`;
    this.#core.events.record(
      { kind: "job", node: this.#core.fleet.named(record.node)?.id, message: `${record.type}: ${reason}` },
      "warn",
    );
    if (!next) return;
    this.store.saveJob(Object.assign(next.record, { reason, failedStarts: next.record.failedStarts + 1 }));
    if (next.record.failedStarts >= MOST_TRIES * next.record.workers) this.end(next, "failed", now);
  }

  forget(live: LiveWorker, now: number): void {
    const { node, id } = live.record;
    this.#abandon(live, now);
    const others = this.workers.get(node)!;
    others.delete(id);
    if (others.size === 0) this.workers.delete(node);
    this.store.save("job_workers", id, undefined);
    this.untold.add(node);
  }

  #abandon(live: LiveWorker, now: number): void {
    if (!live.worker) return;
    this.schedulerOf(live.worker).gone(live.worker, now);
    this.#byWorker.delete(live.worker);
    live.worker = undefined;
  }

  /** Only removing a worker is sure to end all that a job has started in it. */
  #release(live: LiveJob, now: number): void {
    const scheduler = this.schedulerOf(live.job);
    for (const each of this.workersOf(live)) {
      const { record, worker } = each;
      const isCutShort = record.want !== "remove" && record.task?.status === undefined;
      this.saveWorker(each, { task: undefined, since: now, ...(isCutShort && { want: "remove" }) });
      if (isCutShort && worker) scheduler.discard(worker, now);
    }
    scheduler.remove(live.job, now);
  }

  #make(worker: Worker, now: number): void {
    const { type, kind, host } = worker;
    const { user, id: job } = causeOf(worker)!;
    const seat = this.jobs.get(job)?.record.seat;
    const { start = [], run = [], stop = [] } = type;
    const id = `wh-${randomBytes(6).toString("hex")}`;
    const env = {
      WAKEHERD_WORKER: id,
      WAKEHERD_WORKER_TYPE: type.name,
      WAKEHERD_CORES: String(type.cores),
      ...(type.memory && { WAKEHERD_MEMORY: String(type.memory) }),
      WAKEHERD_NODE: host.name,
      WAKEHERD_NODE_ADDRESS: this.#core.fleet.named(host.name)?.addresses[0]?.split("/")[0] ?? host.name,
      WAKEHERD_USER: user,
      ...(seat && { WAKEHERD_SEAT: String(seat.number), WAKEHERD_IMAGE: seat.image }),
    };
    const patienceMs = Math.max(LEAST_PATIENCE_MS, 3 * type.startTime, 3 * type.stopTime);
    const order = { id, type: type.name, want: "make", start, stop, patienceMs, env } as const;
    const record = { ...order, node: host.name, kind, user, run, isReady: false, since: now, address: "", jobsRun: 0 };
    this.track({ record, worker });
    this.saveWorker({ record, worker });
  }

  #run({ record, job }: LiveJob, now: number): void {
    const workers = job.on.map((worker) => this.#byWorker.get(worker)!);
    const [nodes, workerIds] = [workers.map((each) => each.record.node), workers.map((each) => each.record.id)];
    this.store.saveJob(
      Object.assign(record, { state: "running", runs: record.runs + 1, started: now, nodes, workerIds }),
    );
    for (const [rank, each] of workers.entries()) {
      this.saveWorker(each, {
        task: { job: record.id, rank, stored: 0 },
        since: now,
        jobsRun: each.record.jobsRun + 1,
      });
    }
  }
}
