import type { NodeId } from "../../shared/node.ts";
import type { FleetNode } from "../fleet/fleet.ts";
import type { Managers } from "../pools/cordon-line.ts";
import type { Switchboard } from "./switchboard.ts";

export type GateNode = Pick<
  FleetNode,
  "id" | "name" | "domain" | "labels" | "approved" | "protected" | "hostsCollector" | "state" | "machineBoot" | "offer"
>;

export interface ServiceReading {
  /** The facts `service.up` and `service.state`. */
  up?: boolean;
  state?: string;
  /** What the checks that watch it say, if it has any. `unsure` is without a verdict, as just after a start. */
  checks?: "pass" | "fail" | "unsure";
  /** When it arrived, on the gate's clock. */
  at: number;
}

/** It is on its way up, by our doing or by systemd's. */
export function isStarting(reading: ServiceReading | undefined): boolean {
  return reading?.state === "starting" || reading?.state === "restarting";
}

/** Somebody wants it to be off. */
export function isStopped(reading: ServiceReading | undefined): boolean {
  return reading?.state === "stopped" || reading?.state === "masked";
}

export function works(reading: ServiceReading | undefined): boolean {
  return reading?.up === true && (reading.checks ?? "pass") === "pass";
}

/** It has died, or fails its check while it is meant to run. */
export function hasFailed(reading: ServiceReading | undefined): boolean {
  return !isStopped(reading) && (reading?.up === false || reading?.checks === "fail");
}

/** What the gate can see, live or in a rehearsal. */
export interface World {
  node(id: NodeId): GateNode | undefined;
  nodes(): Iterable<GateNode>;
  /** Budgets and silences see the node's new labels, but its alerts still rest on the old ones. */
  isRelabelling?(node: NodeId): boolean;
  /** `undefined` if there is no fresh reading. */
  service(node: NodeId, name: string): ServiceReading | undefined;
  power(): Omit<Switchboard, "send">;
  /** A world without them has no work to wait for. */
  managers?(): Pick<Managers, "delay">;
  /** Why the journal cannot be written, if it cannot. */
  journalFault(): string | undefined;
}

export interface Moment {
  /** Unix ms on a clock that never steps, for waits and deadlines. */
  now: number;
  /** Unix ms by the wall clock, for calendars and the log. */
  wall: number;
}

/**
 * What must outlive the collector, as plain JSON by key. Keys start with the name of their kind, and `undefined`
 * forgets one. A value is read when it is stored, so that its later changes in the same turn are stored too.
 */
export type Save = (key: string, value: unknown) => void;
export type Saved = ReadonlyMap<string, unknown>;

export function* savedAs<Value>(saved: Saved, kind: string): Generator<[name: string, value: Value]> {
  for (const [key, value] of saved) if (key.startsWith(`${kind} `)) yield [key.slice(kind.length + 1), value as Value];
}
