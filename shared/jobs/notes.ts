export const JOBS_TOPIC = "jobs";

export interface JobsAllowance {
  workers: string[];
  user: string;
  writable: string[];
}

/** One job's part in one worker. */
export interface TaskOrder {
  /** It runs at most once in this worker. */
  key: string;
  /** The type's `run`, and then the job's command. */
  argv: string[];
  /** The type has no `run`, so the user's own command runs on the node. */
  isBare: boolean;
  env: Record<string, string>;
  /** The most characters of output that are kept. */
  limit: number;
  /** How many of them the collector has stored. */
  stored: number;
}

export interface WorkerOrder {
  id: string;
  type: string;
  /** `keep` is for a worker that the node has reported: if it has lost it since, it does not make it again. */
  want: "make" | "keep" | "remove";
  start: string[];
  stop: string[];
  /** After this long, a start or a stop is given up. */
  patienceMs: number;
  env: Record<string, string>;
  task?: TaskOrder | undefined;
}

/** All that a node should have. A worker that is not listed is removed. It may be repeated, and gets a report each time. */
export interface JobOrders {
  workers: WorkerOrder[];
}

export const WORKER_STATES = ["starting", "ready", "failed", "stopping", "gone"] as const;

export interface WorkerReport {
  id: string;
  state: (typeof WORKER_STATES)[number];
  /** Its address, why it failed, or why it could not be removed. */
  detail: string;
  /** `status` comes with the last of the output, which begins at `from`. */
  task?: { key: string; from: number; output: string; status?: number | undefined } | undefined;
}

export interface JobsReport {
  allows: string[];
  /** Why it allows none, though its config names some. */
  fault?: string | undefined;
  workers: WorkerReport[];
}
