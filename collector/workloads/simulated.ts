import type { PoolNode, Survey } from "./workload.ts";

/** A manager's own decider on the virtual clock of `simulate`, in one pool. Times are Unix ms. */
export interface SimulatedManager {
  /**
   * Does all that is due by `now`, and gives the next time at which it has something to do, or Infinity. It is called
   * then, and whenever a node has changed or was cordoned, drained or uncordoned. `nodes` is a new array only if one
   * of them has changed. Work goes only to a node that is `on` and not cordoned.
   */
  advance(now: number, nodes: readonly PoolNode[]): number;
  /** The pool looks after an `advance`, at most once a virtual second. */
  survey(): Survey;
  /** By node, until the next look. A node draws between its idle and busy watts by this share of its cores. */
  coresInUse(): ReadonlyMap<string, number>;
  cordon(node: string): void;
  drain(node: string): void;
  uncordon(node: string): void;
}

export interface SimulatedResults {
  /** At each change. */
  replicas: { time: number; deployment: string; count: number }[];
  jobs: { submitted: number; admitted: number; late: number; meanWaitSeconds: number; workersStarted: number };
}

/** What an option such as `--load` adds to a simulation. Pools are run one after another, each over the whole span. */
export interface SimulatedPart {
  /** Nothing for a pool in which it has no work. */
  inPool(pool: string): SimulatedManager | undefined;
  /** Asked once all pools have run. Further fields of `jobs` or of a `replicas` row go into the JSON as they are. */
  results(): Partial<SimulatedResults>;
  /** Lines for the output without `--json`. */
  summary(): string[];
}
