import type { Knock } from "../power/look.ts";

export const DOCTOR_TOPIC = "doctor";

/** Whose announcement came back when the node asked the group for its aggregator. */
export const HEARD = ["neighbour", "itself", "nobody", "no-ipv4"] as const;
export type Heard = (typeof HEARD)[number];

/** `absent`: the agent has none, and has work that needs root. `unneeded`: it has none, and is root or has no such work. */
export const EFFECTOR_STATES = ["works", "unneeded", "absent", "silent", "refuses"] as const;

export interface EffectorSight {
  state: (typeof EFFECTOR_STATES)[number];
  reason?: string | undefined;
}

export interface DiskSight {
  /** What the daemon's account can still fill. Missing if that cannot be read. */
  freeBytes?: number | undefined;
  /** What the daemon may come to need. */
  wantedBytes: number;
  /** The system's error, such as EROFS, if the daemon cannot write to its folder. */
  unwritable?: string | undefined;
}

/** From the collector. The answer is a `Checkup` with the same `id`. */
export interface CheckupQuestion {
  id: number;
  domain: string;
  /** The addresses of the node's aggregator, if that is another node. */
  aggregator: readonly string[];
}

/** What only the node itself can see. */
export interface Checkup {
  multicast: Heard;
  collector: Knock;
  aggregator?: Knock | undefined;
  effector: EffectorSight;
  disk: DiskSight;
}
