import type { Floor } from "./floor.ts";
import { finishOf, isOpen, isReused, type Job, type Worker } from "./model.ts";

/** Only so many waiting jobs are tried at each step. */
const DEPTH = 100;

/** When its next job is booked to begin. */
const neededAt = ({ queue: [next] }: Worker): number => next!.finish - next!.runMs - next!.type.margin;

/** Lets jobs use the warm workers that a larger job holds, if they end before that is booked to begin. */
export function backfill(floor: Floor, waiting: ReadonlySet<Job>, now: number): void {
  for (const worker of floor.held) if (worker.queue.length === 0) floor.held.delete(worker);
  const isFree = ({ state, host, queue: [next] }: Worker): boolean =>
    state === "idle" &&
    isOpen(host) &&
    next?.on.some((each) => each.state !== "idle" || each.queue[0] !== next) === true;
  let free = [...floor.held].filter(isFree);
  let tried = 0;
  for (const job of waiting) {
    if (free.length === 0 || ++tried > DEPTH) return;
    const finish = finishOf(job, now);
    if (!isReused(job) || finish >= job.finish) continue;
    const fits = (worker: Worker): boolean => worker.kind === job.kind && isFree(worker) && finish <= neededAt(worker);
    const on = free.filter((worker) => worker.queue[0] !== job && fits(worker)).slice(0, job.workers);
    if (on.length < job.workers) continue;
    free = free.filter((worker) => !on.includes(worker));
    for (const worker of job.on) worker.queue = worker.queue.filter((each) => each !== job);
    for (const worker of on) worker.queue.unshift(job);
    for (const { host } of [...job.on, ...on]) floor.touch(host);
    Object.assign(job, { on, finish });
  }
}
