/** `cpu` in cores, `memory` in bytes, and anything else that a manager counts, such as `pods` or `nvidia.com/gpu`. */
export type Resources = Readonly<Record<string, number>>;

/** One or more equal units of work: replicas, pods, workers or machines. */
export interface Work {
  /** For reasons, such as `frontend` or `shop/cart-5d9`. */
  name: string;
  /** Default: 1. */
  count?: number | undefined;
  /** What each unit asks for. Left out, its size is unknown: it is never moved to save power, and waits for an empty node. */
  requests?: Resources | undefined;
  /**
   * Where its labels, taints and affinities let it run, counting nodes that are off or cordoned. Default: anywhere.
   * Equal work should share one set, by which the planner knows it again.
   */
  nodes?: ReadonlySet<string> | undefined;
  /** No two units with the same key may share a node. */
  apart?: string | undefined;
}

export interface WaitingWork extends Work {
  /** A built-in manager serves all pools, and says which one this waits in. */
  pool?: string | undefined;
}

export interface Pin {
  code: "budget" | "unmanaged" | "local-data" | "mark" | "job" | "reservation";
  /** A clause about the node, such as `job 17 runs on it`. */
  reason: string;
}

/** What belongs to the node itself, as a DaemonSet's pod does, is no work: take it off the capacity instead. */
export interface RunningWork extends Work {
  /** Why it cannot move now. The pool keeps the node, and a drain waits with this reason. */
  pin?: Pin | undefined;
  /** It needs no place elsewhere: an idle worker, a pod that is ending, a replica whose replacement has been started. */
  expendable?: boolean | undefined;
}

/** How a node stands with one workload manager. */
export interface Standing {
  /** `withheld` is a state that only an administrator sets. Wakeherd undoes neither that nor a `disabled` that it did not set. */
  state: "enabled" | "disabled" | "withheld";
  /** The reason that Wakeherd gave for its cordon, if the manager keeps it. */
  note?: string | undefined;
  /** All that is placed on it, whether starting, running or stopping. A node is drained when this is empty. */
  work: readonly RunningWork[];
  /** What it offers to work, also while it is off. Default: its cores and memory. A resource that is not named, it lacks. */
  capacity?: Resources | undefined;
  /** Keeps the pool from switching it off, even when it is empty. A drain passes it. */
  pin?: Pin | undefined;
  /** What a drain that has begun is waiting for, such as `frontend's replacement on web2 is not ready`. */
  waitsFor?: string | undefined;
  /**
   * The manager's own decision, as Slurm's resume and suspend are. `on` wakes the node and keeps it. `off` promises that
   * no work goes there until it says `on`, so the node goes off without a cordon or `idleAfter`, unless more needs it.
   */
  wants?: { power: "on" | "off"; reason: string } | undefined;
}

export interface Survey {
  /** A node that the manager has nothing to do with is left out. */
  nodes: ReadonlyMap<string, Standing>;
  /** Work that has no node yet, the most urgent first. The pool wakes the nodes that it fits on. */
  waiting: readonly WaitingWork[];
}

/** A pool's node, for a manager that places work itself. */
export interface PoolNode {
  readonly name: string;
  /** Its cores, and its memory if that is known. */
  readonly capacity: Resources;
  /** What other managers' work on it requests. */
  readonly others: Resources;
  /** Set unless the other managers are known to have no work on it. A batch job requests nothing, and shows only here. */
  readonly othersWork?: "some" | "unknown" | undefined;
  /** `asleep` can be woken for waiting work. `unusable` cannot, or somebody has cordoned it. */
  readonly state: "on" | "booting" | "asleep" | "unusable";
  readonly bootMs: number;
  /** Unix ms at which a node that is `booting` should be on. */
  readonly readyAt: number | undefined;
}

export interface PoolsLink {
  /** Asks for a survey now. Without it there is one every 10 s. It is cheap, and calls that come together count as one. */
  lookAgain(): void;
  /** As of the pools' last turn. A manager from a pool's config need not name it. */
  nodes(pool?: string): readonly PoolNode[];
}

/**
 * All that Wakeherd knows of whatever places work on nodes. A call that fails rejects with the cause, and then nothing
 * is switched on that manager's word. Each call may be repeated, and shows in the next survey.
 */
export interface WorkloadManager {
  /** For reasons, such as `Kubernetes` or `the job queue`. */
  readonly name: string;
  /** Called once, before any other. `stop` is aborted when the collector closes. */
  connect?(link: PoolsLink, stop: AbortSignal): void;
  /** `nodes` are its pool's. A built-in manager is asked about the whole fleet at once. */
  survey(nodes: readonly string[], signal: AbortSignal): Promise<Survey>;
  /** Stops new work from going to the node, also after a restart of the collector. */
  cordon(node: string, reason: string, signal: AbortSignal): Promise<void>;
  /** Begins to move a cordoned node's work, and is repeated every 10 s while work with requests is left. It never ends a job. */
  drain(node: string, signal: AbortSignal): Promise<void>;
  uncordon(node: string, signal: AbortSignal): Promise<void>;
}

export function unitsIn(work: readonly Work[]): number {
  return work.reduce((sum, { count = 1 }) => sum + count, 0);
}

/** For a manager that only counts. */
export function workOfUnknownSize(name: string, count: number): Work[] {
  return count > 0 ? [{ name, count }] : [];
}
