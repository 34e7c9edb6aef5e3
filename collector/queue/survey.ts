import type { Resources, RunningWork, Standing, WaitingWork } from "../workloads/workload.ts";
import type { Floor } from "./floor.ts";
import { causeOf, type Host, type Worker } from "./model.ts";

const requestsOf = ({ cores, memory }: Worker["type"]): Resources =>
  memory === undefined ? { cpu: cores } : { cpu: cores, memory };

/** One entry for each type's idle workers, and one for its others. */
function workOf(workers: readonly Worker[]): RunningWork[] {
  const work: (RunningWork & { count: number })[] = [];
  for (const { type, state, job, queue } of workers) {
    if (state === "planned") continue;
    const holder = job ?? queue[0];
    const like = work.find(({ name, expendable }) => name === type.name && expendable === !holder);
    if (like) like.count++;
    else {
      const reason =
        holder?.from === undefined
          ? `job ${holder?.id} ${job ? "runs" : "is about to run"} on it`
          : "a class has a desktop on it";
      work.push({
        name: type.name,
        count: 1,
        requests: requestsOf(type),
        expendable: !holder,
        pin: holder && { code: "job", reason },
      });
    }
  }
  return work;
}

function standingOf({ cordoned, workers }: Host, now: number): Standing {
  const isNext = ({ state, until, after }: Worker): boolean =>
    state === "planned" && until <= now && after.every((earlier) => earlier.state !== "planned");
  const pin = workers.some(isNext) ? ({ code: "job", reason: "a job is about to run on it" } as const) : undefined;
  return { state: cordoned ? "disabled" : "enabled", work: workOf(workers), pin };
}

/** Each waiting job is booked on certain nodes, so the pool is asked for those and no others. */
export function surveyOf(
  floor: Floor,
  pool: string,
  now: number,
): { nodes: Map<string, Standing>; waiting: WaitingWork[] } {
  const nodes = new Map<string, Standing>();
  const waiting: WaitingWork[] = [];
  for (const host of floor.hosts.values()) {
    if (host.types.length === 0 && host.workers.length === 0) continue;
    nodes.set(host.name, standingOf(host, now));
    if (host.wantedBy === undefined) continue;
    const next = host.workers.find(causeOf);
    if (!next) continue;
    const job = causeOf(next);
    const name = job!.from === undefined ? `job ${job!.id}` : "a class's desktop";
    waiting.push({
      name,
      pool,
      requests: next.state === "planned" ? requestsOf(next.type) : { cpu: 0 },
      nodes: new Set([host.name]),
    });
  }
  return { nodes, waiting };
}
