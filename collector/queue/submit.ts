import * as z from "zod";
import { argv } from "../../shared/config/entries.ts";
import { formatDuration } from "../../shared/duration.ts";
import { Refusal } from "../../shared/refusal.ts";
import { suggest } from "../../shared/suggest.ts";
import { span, type WorkerType } from "./config.ts";
import { CORE_DUST, coresOn } from "./model.ts";
import type { Queue } from "./queue.ts";
import type { JobRecord } from "./records.ts";

const MOST_OPEN_JOBS = 100_000;

export const submission = z.strictObject({
  worker: z.string().max(100).describe("A worker type of the collector's config"),
  command: argv.describe("A program and its arguments. No shell reads it."),
  deadline: span.optional().describe("From now (default: the worker type's)"),
  estimate: span.optional().describe("Its run time (default: from past runs, or else the worker type's)"),
  workers: z.int().min(1).max(1024).default(1).describe("It runs in so many at once"),
  rerun: z.boolean().default(false).describe("Run it again if its node dies"),
});

export interface Refused {
  error: string;
  /** As a duration that can be submitted. null if no deadline would do. */
  earliestDeadline: string | null;
}

/** Exact, since a deadline that is rounded down would be refused again. */
function secondsText(ms: number): string {
  const seconds = ms / 1000;
  const parts = { h: Math.floor(seconds / 3600), m: Math.floor(seconds / 60) % 60, s: seconds % 60 };
  return Object.entries(parts)
    .map(([unit, count]) => (count > 0 ? `${count}${unit}` : ""))
    .join("");
}

function whyNoRoom({ ledger }: Queue, type: WorkerType, workers: number): string {
  const { name, pool } = type;
  const hosts = [...ledger.schedulerOf({ type }).floor.hosts.values()].filter(({ types }) => types.includes(name));
  if (hosts.length === 0) {
    return `no node of the pool ${pool} allows ${name}; add "jobs": { "workers": ["${name}"] } to their agents' config`;
  }
  const usable = hosts.filter(({ state }) => state !== "unusable");
  const room = usable.reduce(
    (sum, host) => sum + Math.max(0, Math.floor(host.room / coresOn(host, type) + CORE_DUST)),
    0,
  );
  return `it needs ${workers} of ${name}, and the ${usable.length} of ${hosts.length} nodes that can be used have room for ${room}`;
}

/** An admitted job is on disk by the time that this gives it. */
export async function submit(
  queue: Queue,
  asked: z.output<typeof submission>,
  user: string,
): Promise<JobRecord | Refused> {
  const { ledger, setup } = queue;
  const { worker, command, workers, rerun } = asked;
  const type = setup.workers.get(worker);
  if (!type) {
    const remedy =
      setup.workers.size > 0
        ? suggest(worker, [...setup.workers.keys()])
        : '; add it under "workers" in the collector\'s config';
    throw new Refusal(`there is no worker type "${worker}"${remedy}`);
  }
  if (ledger.jobs.size >= MOST_OPEN_JOBS) throw new Refusal(`the queue is at its limit of ${MOST_OPEN_JOBS} jobs`);
  const now = Date.now();
  const what = { type: worker, user, workers, command };
  const predictedMs = asked.estimate ?? ledger.store.predictMs(what);
  const [estimateMs, withinMs] = [predictedMs ?? type.estimate, asked.deadline ?? type.deadline];
  const fresh = { state: "waiting" as const, runs: 0, failedStarts: 0, nodes: [], workerIds: [] };
  const live = ledger.liveJob(
    { id: queue.lastId + 1, ...what, estimateMs, rerun, submitted: now, deadline: now + withinMs, ...fresh },
    type,
  );
  const scheduler = ledger.schedulerOf(live.job);
  if (!scheduler.admit(live.job, now)) {
    const earliestMs = scheduler.earliestMs(live.job, now);
    if (earliestMs === Infinity)
      return { error: `the job is refused: ${whyNoRoom(queue, type, workers)}`, earliestDeadline: null };
    const earliestDeadline = secondsText(earliestMs);
    const basis = `a run time of ${formatDuration(estimateMs)}${predictedMs === undefined ? " (a guess, for lack of an estimate)" : ""}`;
    const error = `the job is refused: with ${basis} it cannot finish within ${formatDuration(withinMs)}; the earliest deadline that would be accepted is ${earliestDeadline}`;
    return { error, earliestDeadline };
  }
  ledger.jobs.set(++queue.lastId, live);
  ledger.store.saveJob(live.record);
  if (await queue.settle()) return live.record;
  const reason = `the collector cannot write to its database: ${ledger.store.fault}`;
  if (ledger.jobs.has(live.record.id)) ledger.end(live, "failed", Date.now(), { reason });
  throw new Refusal(reason);
}
