import type { PoolNode } from "../workloads/workload.ts";
import type { WorkerType } from "./config.ts";

/** What the pool may take to notice that a node is wanted, or has come up. */
export const POOL_LAG_MS = 2000;
/** Shares of a core do not add up exactly. */
export const CORE_DUST = 1e-6;

/** Times are Unix ms. */
export interface Job {
  readonly id: number;
  readonly type: WorkerType;
  readonly user: string;
  /** It runs only in workers of this kind. */
  readonly kind: string;
  /** How many workers it needs at once. */
  readonly workers: number;
  readonly runMs: number;
  /** A desktop is held until then, whenever it began. */
  deadline: number;
  /** Only a desktop has it: when to begin making it. */
  readonly from: number | undefined;
  /** The workers that it is booked on, or runs in. */
  on: Worker[];
  /** As planned. Infinity while the nodes have no room for it. */
  finish: number;
}

export interface Worker {
  readonly type: WorkerType;
  readonly kind: string;
  readonly host: Host;
  state: "planned" | "starting" | "idle" | "busy" | "stopping" | "gone";
  since: number;
  /** When its state should end. A planned worker is not started before it. */
  until: number;
  job: Job | undefined;
  /** The jobs that are booked on it, in order. */
  queue: Job[];
  /** The waiting job that gave cause to make it, if none is booked on it. */
  spareFor: Job | undefined;
  /** It takes their room, so it is started once they have gone. */
  after: readonly Worker[];
  /** From then on another worker needs its room. */
  yieldsAt: number;
}

export interface Host {
  readonly name: string;
  state: PoolNode["state"];
  /** The cores that other managers leave. */
  room: number;
  /** The bytes that they leave. Infinity if its memory is not known. */
  memory: number;
  /** The worker types that it allows. */
  types: readonly string[];
  cordoned: boolean;
  /** From being asked for to being on. */
  wakeMs: number;
  bootsAt: number;
  /** Set while the pool is being asked for it: when it should be on. */
  wantedBy: number | undefined;
  /** After a failed start it makes no worker until then. */
  pausedUntil: number;
  workers: Worker[];
  dueAt: number;
}

export const isReused = ({ type, from }: Pick<Job, "type" | "from">): boolean => type.reuse && from === undefined;

/** The kind is what keeps one user's job out of a worker that another has used. */
export function newJob(asked: Omit<Job, "kind" | "on" | "finish">): Job {
  const { id, type, user, workers, runMs, deadline, from } = asked;
  const kind = isReused(asked) ? `${type.name} for ${user}` : `#${id}`;
  return { id, type, user, kind, workers, runMs, deadline, from, on: [], finish: Infinity };
}

export function newWorker(
  { type, kind, from = 0 }: Pick<Job, "type" | "kind"> & { from?: number | undefined },
  host: Host,
  after: readonly Worker[],
): Worker {
  const idle = { job: undefined, queue: [], spareFor: undefined, yieldsAt: Infinity };
  return { type, kind, host, state: "planned", since: 0, until: from, after, ...idle };
}

export function finishOf({ from, deadline, runMs, type }: Job, start: number): number {
  return from === undefined ? start + runMs + type.margin : deadline + POOL_LAG_MS;
}

/** A worker's larger share of the node, in cores. So workers whose cores fit also fit in its memory. */
export function coresOn({ room, memory }: Host, type: WorkerType): number {
  if (type.memory === undefined) return type.cores;
  return type.memory > memory ? Infinity : Math.max(type.cores, (room * type.memory) / memory);
}

export const isOpen = (host: Host): boolean => host.state === "on" && !host.cordoned;
export const isLeaving = ({ state }: Worker): boolean => state === "stopping" || state === "gone";

export const causeOf = ({ queue, spareFor }: Worker): Job | undefined => queue[0] ?? spareFor;

/** A node that the pool has cordoned is on its way to sleep, and so counts as asleep. */
export function opensAt(host: Host, now: number): number {
  if (host.state === "unusable") return Infinity;
  if (isOpen(host)) return now;
  return Math.max(now, host.state === "booting" ? host.bootsAt + POOL_LAG_MS : (host.wantedBy ?? now + host.wakeMs));
}
