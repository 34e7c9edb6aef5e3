import type { Plan } from "./action.ts";
import type { FactValue } from "./facts/fact.ts";
import type { Labels, NodeId } from "./node.ts";

export const LEVELS = ["monitor", "warn", "alarm", "advise", "act"] as const;
export type Level = (typeof LEVELS)[number];

export function isUrgent({ level }: { level: Level }): boolean {
  return level !== "monitor" && level !== "warn";
}

/** A value that an alert rests on. */
export interface Evidence {
  fact: string;
  params: Labels;
  /** `null` if it is missing. */
  value: FactValue | null;
}

/** A rule's verdict on one thing, or a problem that the collector raises by itself. Plain JSON, never changed in place. */
export interface Alert {
  /** The same whenever the same rule speaks of the same thing. */
  readonly key: string;
  /** The names of built-in alerts start with `wakeherd.`. */
  readonly rule: string;
  /** Absent for an alert about a domain or the fleet. */
  readonly node?: NodeId;
  readonly domain?: string;
  /** Which filesystem, service or other instance, such as `{ mount: "/home" }`. */
  readonly instance: Labels;
  readonly level: Level;
  readonly state: "pending" | "firing" | "unknown";
  /** Unix ms at which the conditions began to hold. */
  readonly since: number;
  /** Unix ms at which it fired. It stays set while a fired alert is `unknown`, and tells one episode from the next. */
  readonly firedAt?: number;
  readonly message: string;
  readonly evidence: readonly Evidence[];
  /** What to do about it, at the levels `advise` and `act`. */
  readonly plan?: Plan;
}

/** `resolved`: fresh data shows that the cause is gone. `withdrawn`: its rule, node or instance is, which proves nothing. */
export type AlertEnding = "resolved" | "withdrawn";

/** Raised with a `domain` when most of it vanishes at once, and without one when most of the fleet does. */
export const LOST_SIGHT_RULE = "wakeherd.lost-sight";
