import type { ReplicaReport, ReplicaSpec, Size } from "../../shared/deployments/notes.ts";
import type { Labels } from "../../shared/node.ts";
import type { PoolNode } from "../workloads/workload.ts";

/** Why something is done. What a person asked for, or a drain, passes silences and the storm brake. */
export interface Cause {
  why: string;
  asked: boolean;
}

export interface Departure extends Cause {
  /** The first edition of the endpoints that does not have it. */
  edition?: number | undefined;
  /** When requests that were sent to it have had their time. */
  quietAt?: number | undefined;
  /** Its node is being told to stop it. */
  ordered: boolean;
}

export interface Replica {
  readonly spec: ReplicaSpec;
  readonly site: Site;
  /** `ordered` until its node has reported it. */
  phase: ReplicaReport["replicas"][number]["phase"] | "ordered";
  since: number;
  detail: string;
  /** 0 for one that was adopted. */
  startedAt: number;
  /** Why it was started, until the log has the outcome. */
  why: string | undefined;
  /** It is among the endpoints. */
  listed: boolean;
  leaving: Departure | undefined;
}

/** A node, as deployments see it. */
export interface Site {
  readonly name: string;
  readonly pool: string | undefined;
  labels: Labels;
  /** `gone` is confirmed: down, off or booting. In `doubt` its replicas count, but are neither relied on nor touched. */
  state: "up" | "doubt" | "gone";
  /** Its state in the fleet's words. */
  stateWord: string;
  /** It has reported since the collector started, and since it was last gone. */
  heard: boolean;
  pooled: PoolNode | undefined;
  /** Its capacity less what other managers use. A resource whose amount is not known has no limit. */
  room: Size;
  requested: Size;
  /** `undefined` until its first report, so that a node which has never been on is worth waking. */
  templates: ReadonlySet<string> | undefined;
  follows: ReplicaReport["follows"];
  /** No replica can ever be started there, as it is protected or has no agent. */
  barred: boolean;
  cordoned: boolean;
  draining: boolean;
  readonly replicas: Map<string, Replica>;
  /** Units that it runs for no deployment of its pool. They are left alone. */
  strays: string[];
}

export function newSite(name: string, pool?: string): Site {
  return {
    name,
    pool,
    labels: {},
    state: "doubt",
    stateWord: "unknown",
    heard: false,
    pooled: undefined,
    room: { cpu: 0, memory: 0 },
    requested: { cpu: 0, memory: 0 },
    templates: undefined,
    follows: [],
    barred: false,
    cordoned: false,
    draining: false,
    replicas: new Map(),
    strays: [],
  };
}

export function setPooled(site: Site, node: PoolNode): void {
  const { capacity, others } = node;
  site.pooled = node;
  site.room.cpu = (capacity.cpu ?? Infinity) - (others.cpu ?? 0);
  site.room.memory = (capacity.memory ?? Infinity) - (others.memory ?? 0);
}

export function inSight(site: Site): boolean {
  return site.state === "up" && site.heard;
}

export function isAvailable({ phase, leaving, site }: Replica): boolean {
  return phase === "ready" && !leaving && inSight(site);
}

/** Without `why` it is one that was found running. */
export function newReplica(spec: ReplicaSpec, site: Site, now: number, why?: string): Replica {
  const startedAt = why === undefined ? 0 : now;
  return { spec, site, phase: "ordered", since: now, detail: "", startedAt, why, listed: false, leaving: undefined };
}
