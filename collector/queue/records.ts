import type { WorkerOrder } from "../../shared/jobs/notes.ts";

export const JOB_STATES = ["waiting", "running", "succeeded", "failed", "cancelled"] as const;
export type JobState = (typeof JOB_STATES)[number];

/** One desktop of a class. */
export interface Seat {
  /** The same for all of one session's seats. */
  class: string;
  number: number;
  title: string;
  room: string;
  image: string;
  start: number;
  /** When to begin making it. */
  from: number;
}

/** Times are Unix ms. A desktop is a job with a negative id and no command, whose deadline is its class's end. */
export interface JobRecord {
  id: number;
  type: string;
  user: string;
  command: string[];
  workers: number;
  estimateMs: number;
  rerun: boolean;
  submitted: number;
  deadline: number;
  seat?: Seat;
  state: JobState;
  /** How often it has begun to run. */
  runs: number;
  failedStarts: number;
  started?: number | undefined;
  ended?: number;
  /** In the order of its workers. */
  nodes: string[];
  workerIds: string[];
  status?: number | undefined;
  reason?: string;
}

export interface WorkerRecord extends Pick<
  WorkerOrder,
  "id" | "type" | "want" | "start" | "stop" | "patienceMs" | "env"
> {
  node: string;
  kind: string;
  user: string;
  run: string[];
  isReady: boolean;
  since: number;
  address: string;
  jobsRun: number;
  task?: { job: number; rank: number; stored: number; status?: number } | undefined;
}

export interface NodeRecord {
  name: string;
  /** The worker types that its config allowed when it was last on. */
  allows: string[];
  cordoned: boolean;
}
