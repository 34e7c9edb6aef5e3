import type { FleetNode } from "../fleet/fleet.ts";

export interface PowerStatus {
  /** A wake or a shutdown that has been asked for and has not ended. */
  underway: "wake" | "shutdown" | undefined;
  /** Unix ms at which its last wake was given up, until it is seen on again. */
  wakeFailedAt: number | undefined;
  /** Why it cannot be woken now, if it is off. */
  unwakeable: string | undefined;
  /** Why an automatic shutdown would have to wait now: a user, load, a person's hold, no way to wake it, the gate. */
  keptOn: { code: string; reason: string } | undefined;
  /** From wake signal to first heartbeat, as last measured. */
  bootMs: number | undefined;
}

export interface Draw {
  watts: number;
  by: "rapl" | "ipmi";
}

export interface ComingWake {
  node: FleetNode;
  /** Unix ms. */
  at: number;
}

/** What the pools' planner needs from the part that switches nodes. Every request is automatic and passes the gate. */
export interface PowerSwitch {
  status(node: FleetNode): PowerStatus;
  /** What it draws, if RAPL or IPMI says. */
  measured(node: FleetNode): Draw | undefined;
  /** `by` names who asks, such as `pool lab`. Asking again for what is underway does nothing. */
  request(node: FleetNode, action: "wake" | "shutdown", by: string, reason: string): void;
  /** Takes back a request that has not been sent yet. */
  withdraw(node: FleetNode): void;
  /** Replaces the wakes that aggregators hold, and send by themselves if the collector is away when one is due. */
  holdWakes(wakes: readonly ComingWake[]): void;
}
