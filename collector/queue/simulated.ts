import { formatDuration } from "../../shared/duration.ts";
import { Refusal } from "../../shared/refusal.ts";
import { suggest } from "../../shared/suggest.ts";
import type { SimulatedManager, SimulatedPart } from "../workloads/simulated.ts";
import type { PoolNode, Survey } from "../workloads/workload.ts";
import { typesIn, type WorkersConfig, type WorkerType } from "./config.ts";
import type { QueueSetup } from "./ledger.ts";
import { newJob, type Job } from "./model.ts";
import { Scheduler } from "./scheduler.ts";
import { surveyOf } from "./survey.ts";
import { readJobLog, type LoggedJob } from "./swf.ts";

export interface Arrival extends LoggedJob {
  type: WorkerType;
  user: string;
  deadlineMs: number;
}

/** The scheduler with workers that take just their configured times. */
export class SimulatedQueue implements SimulatedManager {
  readonly scheduler: Scheduler;
  readonly #pool: string;
  readonly #types: string[];
  readonly #arrivals: readonly Arrival[];
  readonly #from: number;
  /** Admitted, and not yet ended. */
  readonly #open = new Map<Job, Arrival>();
  /** The soonest comes last. */
  readonly #events: { at: number; happen(): void }[] = [];
  readonly #count = { submitted: 0, admitted: 0, late: 0, inTime: 0, begun: 0, waitMs: 0, workersStarted: 0 };
  #nodes: readonly PoolNode[] = [];
  #now = 0;

  constructor(setup: QueueSetup, pool: string, arrivals: readonly Arrival[], from: number) {
    this.scheduler = new Scheduler(setup.pools[pool]!.nodes, setup.power.stagger);
    this.#pool = pool;
    this.#types = typesIn(setup.workers, pool).map(({ name }) => name);
    this.#arrivals = arrivals;
    this.#from = from;
  }

  advance(now: number, nodes: readonly PoolNode[]): number {
    const { scheduler } = this;
    const count = this.#count;
    if (nodes !== this.#nodes) scheduler.setNodes((this.#nodes = nodes), () => this.#types);
    this.#now = now;
    const nextAt = (): number => this.#from + (this.#arrivals[count.submitted]?.submitMs ?? Infinity);
    const eventAt = (): number => this.#events.at(-1)?.at ?? Infinity;
    do {
      while (eventAt() <= now) this.#events.pop()!.happen();
      while (nextAt() <= now) this.#submit(this.#arrivals[count.submitted++]!, now);
      for (const effect of scheduler.step(now)) {
        if (effect.do === "run") this.#run(effect.job, now);
        else if (effect.do === "stop") this.#at(effect.worker.until, () => scheduler.gone(effect.worker, this.#now));
        else {
          count.workersStarted++;
          this.#at(effect.worker.until, () => scheduler.ready(effect.worker, this.#now));
        }
      }
    } while (eventAt() <= now);
    return Math.min(nextAt(), eventAt(), scheduler.dueAt);
  }

  survey(): Survey {
    return surveyOf(this.scheduler.floor, this.#pool, this.#now);
  }

  coresInUse(): Map<string, number> {
    const hosts = [...this.scheduler.floor.hosts.values()];
    return new Map(
      hosts.map(({ name, workers }) => [name, workers.reduce((sum, { job, type }) => sum + (job ? type.cores : 0), 0)]),
    );
  }

  cordon(node: string): void {
    this.scheduler.setCordon(node, true);
  }

  /** The cordon has already sent the idle workers away. */
  drain(): void {}

  uncordon(node: string): void {
    this.scheduler.setCordon(node, false);
  }

  /** A job that is unfinished at `to` is late if its deadline has passed by then. */
  results(
    to: number,
  ): Record<
    "submitted" | "admitted" | "late" | "inTime" | "unfinished" | "meanWaitSeconds" | "workersStarted",
    number
  > {
    const { submitted, admitted, inTime, begun, waitMs, workersStarted } = this.#count;
    const late = this.#count.late + [...this.#open.keys()].filter(({ deadline }) => deadline < to).length;
    const meanWaitSeconds = begun > 0 ? waitMs / begun / 1000 : 0;
    return { submitted, admitted, late, inTime, unfinished: this.#open.size, meanWaitSeconds, workersStarted };
  }

  #submit(arrival: Arrival, now: number): void {
    const { type, user, workers, estimateMs: runMs, deadlineMs } = arrival;
    const job = newJob({
      id: this.#count.submitted,
      type,
      user,
      workers,
      runMs,
      deadline: now + deadlineMs,
      from: undefined,
    });
    if (!this.scheduler.admit(job, now)) return;
    this.#count.admitted++;
    this.#open.set(job, arrival);
  }

  #run(job: Job, now: number): void {
    const { submitMs, runMs } = this.#open.get(job)!;
    this.#count.begun++;
    this.#count.waitMs += now - this.#from - submitMs;
    this.#at(now + runMs, () => {
      this.#count[this.#now > job.deadline ? "late" : "inTime"]++;
      this.#open.delete(job);
      this.scheduler.remove(job, this.#now);
    });
  }

  #at(at: number, happen: () => void): void {
    this.#events.splice(this.#events.findLastIndex((event) => event.at > at) + 1, 0, { at, happen });
  }
}

function chosenType(workers: WorkersConfig, name: string | undefined): WorkerType {
  const names = [...workers.keys()];
  if (names.length === 0) throw new Refusal('--jobs needs a worker type under "workers" in the config');
  // A log names no types, so without a choice it is the first.
  const type = workers.get(name ?? names[0]!);
  if (!type) throw new Refusal(`there is no worker type "${name}"${suggest(name!, names)}`);
  return type;
}

/** What `simulate --jobs` adds. */
export function simulatedQueue(
  setup: QueueSetup,
  file: string,
  from: number,
  to: number,
  worker?: string,
): SimulatedPart {
  const type = chosenType(setup.workers, worker);
  const { jobs, skipped } = readJobLog(file);
  const arrivals = jobs.map((job) => Object.assign(job, { type, user: "", deadlineMs: type.deadline }));
  const queue = new SimulatedQueue(setup, type.pool, arrivals, from);
  return {
    inPool: (pool) => (pool === type.pool ? queue : undefined),
    results: () => ({ jobs: { ...queue.results(to), skipped } }),
    summary() {
      const { submitted, admitted, inTime, late, unfinished, meanWaitSeconds, workersStarted } = queue.results(to);
      const after = jobs.length - submitted;
      return [
        `${type.name}: ${admitted} of ${submitted} jobs admitted; ${inTime} in time, ${late} late, ${unfinished} unfinished at the end.`,
        `They waited ${formatDuration(meanWaitSeconds * 1000)} on average, and ${workersStarted} workers were started.`,
        ...(after > 0 ? [`${after} jobs of the log come after --to.`] : []),
        ...(skipped > 0
          ? [`${skipped} jobs of the log have no submit time, run time or processors, and are left out.`]
          : []),
      ];
    },
  };
}
