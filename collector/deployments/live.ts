import { randomBytes } from "node:crypto";
import { REPLICAS_TOPIC, unitOf } from "../../shared/deployments/notes.ts";
import { inSubnet } from "../../shared/net/interfaces.ts";
import type { NodeId, NodeState } from "../../shared/node.ts";
import { Refusal } from "../../shared/refusal.ts";
import { iso } from "../../shared/time-text.ts";
import type { Warden } from "../actions/warden.ts";
import type { Core, NoteChannel } from "../core.ts";
import type { FleetNode } from "../fleet/fleet.ts";
import { mapInLots } from "../lots.ts";
import type { PoolNode, PoolsLink, Survey, WorkloadManager } from "../workloads/workload.ts";
import { ordersFor, type AddressOf } from "./orders.ts";
import type { DeploymentsSetup, Planner } from "./planner.ts";
import { reportSchema } from "./report.ts";
import { setPooled, type Site } from "./site.ts";
import { DeploymentStore } from "./store.ts";
import { surveyOf } from "./survey.ts";
import type { Effects } from "./turn.ts";

/** The time that nodes get to report to a collector that has started, before it goes by what it had stored. */
const FIRST_REPORTS_MS = 30_000;
const REPEAT_MS = 3000;
/** Events that come within this time share a turn. */
const GATHER_MS = 20;
/** In a large fleet that time grows, so that turns take at most this share of the collector's. */
const LARGEST_SHARE = 0.1;
const GONE: ReadonlySet<NodeState> = new Set(["down", "off", "waking"]);

export interface LiveParts {
  config: DeploymentsSetup;
  notes: NoteChannel;
  warden: Pick<Warden, "objection" | "isTakingAway" | "record">;
}

/** Gives the planner a clock, a database, the gate and the agents, and is its face to the pools. */
export class LiveDeployments implements WorkloadManager {
  readonly name = "the deployment controller";
  readonly planner: Planner;
  readonly #core: Core;
  readonly #parts: LiveParts;
  readonly #store: DeploymentStore;
  readonly #origin = Date.now() - performance.now();
  readonly #startedAt = this.now();
  readonly #pooled = new Map<string, readonly PoolNode[]>();
  readonly #addresses = new Map<Site, string>();
  #link: PoolsLink | undefined;
  #isBlind = true;
  #repeatAt = 0;
  #gatherMs = GATHER_MS;
  #demand = "";
  #soon: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(core: Core, parts: LiveParts) {
    [this.#core, this.#parts] = [core, parts];
    this.#store = new DeploymentStore(core.database);
    this.planner = this.#store.restore(parts.config, randomBytes(6).toString("base64url"));
    if (this.planner.sites.size === 0) return;
    const changed = ({ name, state, id }: FleetNode): void => {
      const site = this.planner.sites.get(name);
      if (site) this.turnSoon();
      if (site && state === "up") this.#greet(id);
    };
    core.fleet.on("state", changed).on("remove", changed);
    parts.notes.on("begin", (id) => this.#greet(id));
    parts.notes.on("note", (id, topic, message) => topic === REPLICAS_TOPIC && this.#hear(id, message));
  }

  /** It has just started, and decides nothing until the nodes have said what they run. */
  get isBlind(): boolean {
    return this.#isBlind;
  }

  now(): number {
    return this.#origin + performance.now();
  }

  readonly addressOf: AddressOf = ({ name }, { settings: { subnet } }) =>
    this.#core.fleet.named(name)?.addresses.find((address) => !subnet || inSubnet(address, subnet));

  connect(link: PoolsLink): void {
    this.#link = link;
  }

  survey(): Promise<Survey> {
    if (this.#isBlind && this.planner.sites.size > 0)
      return Promise.reject(new Error("nodes have yet to report their replicas"));
    return Promise.resolve(surveyOf(this.planner));
  }

  cordon(node: string): Promise<void> {
    return this.#mark(node, { cordoned: true });
  }

  drain(node: string): Promise<void> {
    return this.#mark(node, { cordoned: true, draining: true });
  }

  uncordon(node: string): Promise<void> {
    return this.#mark(node, { cordoned: false, draining: false });
  }

  /** Makes a person's change, if it can be stored. */
  change(apply: (now: number) => void): void {
    const { database } = this.#core;
    if (database.fault && !database.flush())
      throw new Refusal(`the collector cannot write to its database: ${database.fault}`);
    apply(this.now());
    this.turn();
    this.#store.keep(this.planner.effects);
    database.flush();
  }

  turnSoon(): void {
    this.#soon ??= setTimeout(() => this.turn(), this.#gatherMs).unref();
  }

  turn(): void {
    clearTimeout(this.#soon);
    this.#soon = undefined;
    if (this.#closed) return;
    const { planner } = this;
    const now = this.now();
    const wasBlind = this.#isBlind;
    this.#look(now);
    const effects = this.#isBlind ? undefined : planner.turn(now, this.#holds());
    if (effects) this.#carryOut(effects);
    if (now >= this.#repeatAt) {
      this.#repeatAt = now + REPEAT_MS;
      this.#repeat([...planner.sites.values()].filter((site) => site.state === "up" && !effects?.ordered.has(site)));
    }
    const demand = [...planner.deployments.values()].map(({ tally }) => [tally.unplaced, tally.waits[0]]).join();
    if (effects && (wasBlind || demand !== this.#demand || effects.replicas.size + effects.sites.size > 0))
      this.#link?.lookAgain();
    this.#demand = demand;
    this.#gatherMs = Math.max(GATHER_MS, (this.now() - now) / LARGEST_SHARE);
  }

  close(): void {
    this.#store.keep(this.planner.effects);
    this.#closed = true;
    clearTimeout(this.#soon);
  }

  async #mark(name: string, flags: Partial<Pick<Site, "cordoned" | "draining">>): Promise<void> {
    const site = this.planner.site(name);
    const { cordoned, draining } = { ...site, ...flags };
    if (cordoned === site.cordoned && draining === site.draining) return;
    Object.assign(site, flags);
    this.#store.keep({ deployments: new Set(), replicas: new Set(), sites: new Set([site]) });
    this.turnSoon();
  }

  #look(now: number): void {
    const { planner } = this;
    let awaited = 0;
    for (const site of planner.sites.values()) {
      const node = this.#see(site);
      const hasPart = site.pool !== undefined || site.replicas.size > 0;
      if (hasPart && node?.approved && !node.agentless && site.state !== "gone" && !site.heard) awaited++;
    }
    for (const pool of new Set([...planner.deployments.values()].map(({ settings }) => settings.pool))) {
      const nodes = this.#link?.nodes(pool) ?? [];
      if (nodes !== this.#pooled.get(pool)) for (const node of nodes) setPooled(planner.site(node.name), node);
      this.#pooled.set(pool, nodes);
    }
    this.#isBlind &&= awaited > 0 && now < this.#startedAt + FIRST_REPORTS_MS;
  }

  #see(site: Site): FleetNode | undefined {
    const node = this.#core.fleet.named(site.name);
    const isLeaving = node?.state === "up" && this.#parts.warden.isTakingAway(node);
    site.stateWord = isLeaving ? "about to go down" : (node?.state ?? "not in the fleet");
    site.state = !node?.approved || GONE.has(node.state) ? "gone" : node.state === "up" && !isLeaving ? "up" : "doubt";
    site.barred = Boolean(node?.protected || node?.agentless);
    site.labels = node?.labels ?? site.labels;
    const addresses = node?.addresses.join() ?? "";
    if (addresses !== this.#addresses.get(site)) {
      for (const { spec } of site.replicas.values()) this.planner.deployments.get(spec.deployment)!.relist = true;
      this.#addresses.set(site, addresses);
    }
    return node;
  }

  /** The gate is asked once a turn for each node that something is to be done on. */
  #holds(): (site: Site, asked: boolean) => string | undefined {
    const known = [new Map<Site, string | undefined>(), new Map<Site, string | undefined>()];
    return (site, asked) => {
      const answers = known[Number(asked)]!;
      if (!answers.has(site))
        answers.set(site, this.#parts.warden.objection(this.#core.fleet.named(site.name)!, asked));
      return answers.get(site);
    };
  }

  #carryOut(effects: Effects): void {
    const { database, events } = this.#core;
    this.#store.keep(effects);
    if (effects.ordered.size > 0) database.flush();
    for (const site of effects.ordered) this.#tell(site);
    for (const [{ name }, { kind, from, to, reason, by }] of effects.decisions) {
      const message = `${name}${from === to ? "" : ` goes from ${from} to ${to} replicas`}: ${reason}`;
      const detail = { deployment: name, kind, from, to };
      events.record({ kind: "deployment", message, actor: by, detail }, kind === "backoff" ? "warn" : "info");
    }
    for (const { replica, verb, succeeded, why, reason } of effects.endings) {
      const { spec, site, startedAt } = replica;
      const updated = new Date().toISOString();
      this.#parts.warden.record({
        time: verb === "start" ? iso(startedAt) : updated,
        updated,
        by: `deployment ${spec.deployment}`,
        why,
        node: site.name,
        action: verb,
        target: unitOf(spec),
        outcome: succeeded ? "succeeded" : "failed",
        code: succeeded ? "confirmed" : "failed",
        reason,
      });
    }
  }

  /** Those that have yet to report can be a whole fleet. They get no orders, so asking them need not be part of a turn. */
  #repeat(sites: readonly Site[]): void {
    const unheard = sites.filter(({ heard }) => !heard);
    for (const site of sites) if (site.heard) this.#tell(site);
    void mapInLots(unheard, (site) => !this.#closed && !site.heard && this.#tell(site));
  }

  /** An order that was lost is given again only while the gate still allows it. Endpoints only say what is so. */
  #tell(site: Site): void {
    const node = this.#core.fleet.named(site.name);
    if (!node?.approved) return;
    const orders =
      this.#isBlind || !site.heard ? { start: [], stop: [], lists: [] } : ordersFor(this.planner, site, this.addressOf);
    const acts = orders.start.length + orders.stop.length > 0;
    if (acts && this.#parts.warden.objection(node, true)) Object.assign(orders, { start: [], stop: [] });
    if (acts || !site.heard || orders.lists.length > 0) this.#parts.notes.tell(node.id, REPLICAS_TOPIC, orders);
  }

  /** Any node may keep an endpoints file, so all are asked. What it last reported may have changed unheard. */
  #greet(id: NodeId): void {
    const node = this.#core.fleet.get(id);
    if (node?.approved) this.#parts.notes.tell(id, REPLICAS_TOPIC, { start: [], stop: [], lists: [] });
  }

  #hear(id: NodeId, message: unknown): void {
    const node = this.#core.fleet.get(id);
    if (!node?.approved || this.#closed) return;
    const report = reportSchema.parse(message);
    if (!this.planner.sites.has(node.name) && report.replicas.length + report.follows.length === 0) return;
    const site = this.planner.site(node.name);
    this.#see(site);
    // The report of a node that comes back can be ahead of its first heartbeat. It is asked again once it is up.
    if (site.state === "gone") return;
    if (!site.heard && report.follows.length > 0) this.planner.effects.ordered.add(site);
    this.planner.hear(site, report, this.now());
    this.turnSoon();
  }
}
