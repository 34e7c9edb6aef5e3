import * as z from "zod";
import { workerName } from "../../shared/jobs/config.ts";
import {
  WORKER_STATES,
  type JobOrders,
  type JobsReport,
  type TaskOrder,
  type WorkerReport,
} from "../../shared/jobs/notes.ts";
import type { Core } from "../core.ts";
import type { Ledger, LiveJob, LiveWorker } from "./ledger.ts";

/** In characters: of a job, shared among its workers, and the least of one worker. */
const OUTPUT = { job: 2 ** 20, worker: 8192 };
/** For the line that says what is left out. */
const OUTPUT_SLACK = 200;

export const reportSchema: z.ZodType<JobsReport> = z.object({
  allows: z.array(workerName).max(100),
  fault: z.string().max(2000).optional(),
  workers: z.array(
    z.object({
      id: z.string(),
      state: z.enum(WORKER_STATES),
      detail: z.string().max(2000),
      task: z
        .object({ key: z.string(), from: z.int().min(0), output: z.string(), status: z.int().optional() })
        .optional(),
    }),
  ),
});

const keyOf = ({ record }: LiveJob): string => `${record.id}.${record.runs}`;
const limitOf = ({ record }: LiveJob): number => Math.max(OUTPUT.worker, Math.floor(OUTPUT.job / record.workers));

function taskOf(ledger: Ledger, { record: { task, run, address } }: LiveWorker): TaskOrder | undefined {
  const live = task && ledger.jobs.get(task.job);
  if (!live || live.record.seat) return undefined;
  const { id, command, workers, nodes } = live.record;
  const env = {
    WAKEHERD_JOB: String(id),
    WAKEHERD_RANK: String(task.rank),
    WAKEHERD_WORKERS: String(workers),
    WAKEHERD_FIRST_NODE: nodes[0]!,
    WAKEHERD_ADDRESS: address,
  };
  return {
    key: keyOf(live),
    argv: [...run, ...command],
    isBare: run.length === 0,
    env,
    limit: limitOf(live),
    stored: task.stored,
  };
}

export function ordersFor(ledger: Ledger, node: string): JobOrders {
  const workers = [...(ledger.workers.get(node)?.values() ?? [])].map((live) => {
    const { id, type, want, start, stop, patienceMs, env } = live.record;
    return { id, type, want, start, stop, patienceMs, env, task: taskOf(ledger, live) };
  });
  return { workers };
}

function hearTask(
  ledger: Ledger,
  live: LiveWorker,
  { key, from, output, status }: NonNullable<WorkerReport["task"]>,
  now: number,
): void {
  const { task, node } = live.record;
  const job = task && ledger.jobs.get(task.job);
  if (!job || key !== keyOf(job) || from > task.stored || task.status !== undefined) return;
  const fresh = output.slice(task.stored - from, limitOf(job) + OUTPUT_SLACK - from);
  if (fresh === "" && status === undefined) return;
  if (fresh !== "") ledger.store.addOutput(task.job, task.rank, fresh);
  ledger.saveWorker(live, { task: { ...task, stored: task.stored + fresh.length, status } });
  if (status === undefined) return;
  if (status !== 0) ledger.end(job, "failed", now, { status, reason: `it exited with status ${status} on ${node}` });
  else if (ledger.workersOf(job).every(({ record }) => record.task?.status === 0)) {
    ledger.end(job, "succeeded", now, { status, reason: undefined });
  }
}

/** A node speaks only of its own workers. */
export function hearWorkers(
  { events }: Core,
  ledger: Ledger,
  node: string,
  reports: WorkerReport[],
  now: number,
): void {
  for (const { id, state, detail, task } of reports) {
    const live = ledger.workers.get(node)?.get(id);
    if (!live) continue;
    const { record, worker } = live;
    if (record.want === "remove") {
      if (state !== "gone") continue;
      if (detail) events.record({ kind: "job", message: `The worker ${id} may be left on ${node}: ${detail}` }, "warn");
      ledger.forget(live, now);
    } else if (state === "starting") {
      if (record.want === "make") ledger.saveWorker(live, { want: "keep" });
    } else if (state !== "ready") ledger.lose(live, detail || `${node} has removed its worker`, now, false);
    else if (!record.isReady) {
      ledger.saveWorker(live, { want: "keep", isReady: true, address: detail, since: now });
      ledger.schedulerOf(worker!).ready(worker!, now);
    } else if (task) hearTask(ledger, live, task, now);
  }
}
