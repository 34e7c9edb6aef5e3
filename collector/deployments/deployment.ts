import { createHash } from "node:crypto";
import { MOST_REPLICAS_A_NODE, type Size } from "../../shared/deployments/notes.ts";
import { keptOf } from "../actions/budgets.ts";
import type { DeploymentSettings } from "./config.ts";
import { Hold } from "./horizontal.ts";
import type { Cause, Replica, Site } from "./site.ts";
import { requestsFor } from "./vertical.ts";

const NO_SIZE: Size = { cpu: 0, memory: 0 };

export interface Decision {
  time: number;
  kind: "scale" | "resize" | "replace" | "restart" | "backoff";
  /** The wanted count before and after. */
  from: number;
  to: number;
  reason: string;
  /** The person who asked, if one did. */
  by?: string | undefined;
}

/** What a deployment must not forget in a restart, beside its replicas. */
export interface Memory {
  wanted: number;
  /** Who set the count by hand. */
  fixedBy?: string | undefined;
  /** Why replicas were last lacking or too many. */
  cause: Cause;
  round: number;
  restartedBy?: string | undefined;
  /** The requests of new replicas. */
  requests: Size;
  recommended: Size;
  edition: number;
  /** Starts that have failed one after another. */
  crashes: { count: number; lastAt: number; notBefore: number; nodes: string[]; detail: string };
  decisions: Decision[];
}

export const noCrashes = (): Memory["crashes"] => ({ count: 0, lastAt: 0, notBefore: 0, nodes: [], detail: "" });

/** One deployment's state. */
export class Deployment {
  readonly name: string;
  readonly settings: DeploymentSettings;
  readonly memory: Memory;
  /** Its pool's nodes. */
  readonly sites: readonly Site[];
  readonly replicas = new Set<Replica>();
  readonly bySite = new Map<Site, Replica[]>();
  /** Those that it must share a node with, and those that it must not, whichever of the two says so. */
  readonly partners: Deployment[] = [];
  readonly rivals: Deployment[] = [];
  /** The nodes that write its endpoints to a file. */
  readonly followers = new Set<Site>();
  readonly mostANode: number;
  readonly #labels: [string, string][];
  hold: Hold;
  revision = "";
  /** The latest result of horizontal scaling, also if it changed nothing. */
  verdict = "";
  /** The endpoints have changed since the last edition. */
  relist = false;
  /**
   * As of the last turn. `outdated` counts those that a drain, a restart or new settings have yet to remove, and
   * `replaced` those of them whose replacement is placed or among the `unplaced`.
   */
  tally = { available: 0, outdated: 0, replaced: 0, unplaced: 0, waits: [] as string[] };

  constructor(name: string, settings: DeploymentSettings, sites: readonly Site[], saved?: Memory) {
    const { scale, ports, require } = settings;
    this.name = name;
    this.settings = settings;
    this.sites = sites;
    this.#labels = Object.entries(require.labels);
    const portCount = ports ? ports.last - ports.first + 1 : Infinity;
    this.mostANode = Math.min(require.apartFrom.includes(name) ? 1 : portCount, MOST_REPLICAS_A_NODE);
    this.memory = saved ?? {
      wanted: scale?.min ?? settings.replicas ?? 1,
      cause: { why: "the config asks for it", asked: false },
      round: 0,
      requests: settings.requests,
      recommended: NO_SIZE,
      edition: 0,
      crashes: noCrashes(),
      decisions: [],
    };
    this.hold = new Hold(this.memory.wanted);
    const { requests, recommended } = this.memory;
    const inForce = (key: keyof Size): number => (recommended[key] > 0 ? requests : settings.requests)[key];
    this.resize(requestsFor(settings, { cpu: inForce("cpu"), memory: inForce("memory") }, NO_SIZE));
  }

  /** How many its budget keeps available. */
  get keep(): number {
    return this.memory.wanted === 0 ? 0 : keptOf(this.settings.budget, this.memory.wanted);
  }

  resize(requests: Size): void {
    const { unit, ports, subnet, limits, ready, vertical } = this.settings;
    this.memory.requests = requests;
    const size = vertical.mode === "auto" ? requests : this.settings.requests;
    const started = JSON.stringify([unit, ports, subnet, limits, ready.http, ready.every, ready.timeout, size]);
    this.revision = createHash("sha256").update(started).digest("base64url").slice(0, 12);
  }

  /** Whether the node's labels and own config let a replica run there. */
  suits(site: Site): boolean {
    if (this.#labels.length > 0 && this.#labels.some(([key, value]) => site.labels[key] !== value)) return false;
    return site.templates?.has(this.settings.unit) ?? true;
  }

  /** Whether what else runs on the node does. */
  getsOn(site: Site): boolean {
    for (const rival of this.rivals) if (rival.bySite.has(site)) return false;
    for (const partner of this.partners) if (partner.stayingOn(site) === 0) return false;
    return true;
  }

  stayingOn(site: Site): number {
    let count = 0;
    for (const { leaving } of this.bySite.get(site) ?? []) if (!leaving) count++;
    return count;
  }

  add(replica: Replica): void {
    const { site } = replica;
    const beside = this.bySite.get(site);
    if (beside) beside.push(replica);
    else this.bySite.set(site, [replica]);
    this.replicas.add(replica);
    site.replicas.set(replica.spec.id, replica);
    book(replica, 1);
  }

  remove(replica: Replica): void {
    const { site } = replica;
    const rest = this.bySite.get(site)!.filter((each) => each !== replica);
    if (rest.length > 0) this.bySite.set(site, rest);
    else this.bySite.delete(site);
    this.replicas.delete(replica);
    site.replicas.delete(replica.spec.id);
    this.relist ||= replica.listed;
    book(replica, -1);
  }
}

/** Rounded, so that no error builds up over years of starts and stops. */
function book({ site: { requested }, spec: { requests } }: Replica, sign: number): void {
  requested.cpu = Math.round((requested.cpu + sign * requests.cpu) * 1e6) / 1e6;
  requested.memory += sign * requests.memory;
}
