import type { Decision, Deployment } from "./deployment.ts";
import type { Replica, Site } from "./site.ts";

const DECISIONS_KEPT = 100;

/** How a start or a stop has ended, for the action log. */
export interface Ending {
  replica: Replica;
  verb: "start" | "stop";
  succeeded: boolean;
  why: string;
  reason: string;
}

/** What the planner wants done. It does none of it itself. */
export class Effects {
  /** Nodes that have new orders. */
  readonly ordered = new Set<Site>();
  readonly decisions: [Deployment, Decision][] = [];
  readonly endings: Ending[] = [];
  /** What must be stored again. A replica that its site no longer has is to be forgotten. */
  readonly deployments = new Set<Deployment>();
  readonly replicas = new Set<Replica>();
  readonly sites = new Set<Site>();
}

export interface Turn {
  /** Unix ms on a clock that never steps. */
  readonly now: number;
  readonly effects: Effects;
  /** Why the gate lets no replica be started or stopped on the node, if it does not. */
  hold(site: Site, asked: boolean): string | undefined;
  newId(): string;
}

export function decide(
  { now, effects }: Pick<Turn, "now" | "effects">,
  deployment: Deployment,
  { kind, reason, by, to }: Pick<Decision, "kind" | "reason" | "by"> & { to?: number },
): void {
  const { memory } = deployment;
  const decision = { time: now, kind, from: memory.wanted, to: to ?? memory.wanted, reason, by };
  memory.wanted = decision.to;
  if (kind !== "resize" && kind !== "restart") memory.cause = { why: reason, asked: by !== undefined };
  if (memory.decisions.push(decision) > DECISIONS_KEPT) memory.decisions.shift();
  effects.decisions.push([deployment, decision]);
  effects.deployments.add(deployment);
}

/** Writes down how a start has ended, once. */
export function endStart(effects: Effects, replica: Replica, succeeded: boolean, reason: string): void {
  if (replica.why !== undefined) effects.endings.push({ replica, verb: "start", succeeded, why: replica.why, reason });
  replica.why = undefined;
}
