import { isDeepStrictEqual } from "node:util";
import { JOBS_TOPIC } from "../../shared/jobs/notes.ts";
import type { NodeId } from "../../shared/node.ts";
import type { Core, NoteChannel } from "../core.ts";
import type { FleetNode } from "../fleet/fleet.ts";
import type { Timetable } from "../timetable/timetable.ts";
import type { PoolNode, PoolsLink, Survey, WorkloadManager } from "../workloads/workload.ts";
import { Desktops } from "./desktops.ts";
import { Ledger, type QueueSetup } from "./ledger.ts";
import { hearWorkers, ordersFor, reportSchema } from "./notes.ts";
import type { NodeRecord } from "./records.ts";
import { restore } from "./restore.ts";
import { surveyOf } from "./survey.ts";

const TICK_MS = 500;
/** In ticks. */
const EVERY = { repeat: 10, classes: 120, prune: 600 };
const NO_TYPES: string[] = [];

const mayWork = (node: FleetNode | undefined): node is FleetNode => Boolean(node?.approved && !node.protected);

/** The running queue: its clock, its nodes and its pools. No node hears of anything that is not on disk. */
export class Queue implements WorkloadManager {
  readonly name = "the job queue";
  readonly core: Core;
  readonly setup: QueueSetup;
  readonly ledger: Ledger;
  readonly desktops: Desktops;
  readonly nodes: Map<string, NodeRecord>;
  lastId: number;
  readonly #notes: NoteChannel;
  /** Nodes that have not answered their last orders. */
  readonly #silent = new Set<string>();
  readonly #waiters: ((isStored: boolean) => void)[] = [];
  #timetableOf: ((pool: string) => Timetable | undefined) | undefined;
  #link: PoolsLink | undefined;
  #turn: NodeJS.Immediate | undefined;
  #ticks = 0;
  #classesAt = 0;
  #closed = false;

  constructor(core: Core, setup: QueueSetup, notes: NoteChannel) {
    this.core = core;
    this.setup = setup;
    this.#notes = notes;
    this.ledger = new Ledger(core, setup);
    const { store } = this.ledger;
    this.lastId = store.lastId();
    this.nodes = new Map(store.all<NodeRecord>("job_nodes").map((record) => [record.name, record]));
    for (const { name, cordoned } of this.nodes.values()) this.#setCordon(name, cordoned);
    this.desktops = new Desktops(core, setup, this.ledger, restore(this.ledger, setup.workers, Date.now()));
    notes.on("begin", (id) => this.#greet(core.fleet.get(id)));
    notes.on("note", (id, topic, message) => topic === JOBS_TOPIC && this.#hear(id, message));
    core.fleet.on("change", (node) => !this.nodes.has(node.name) && this.#greet(node));
    for (const node of core.fleet.all()) this.#greet(node);
  }

  /** Without worker types there is nothing to do, unless workers are left from when there were some. */
  get managers(): WorkloadManager[] {
    return this.setup.workers.size + this.ledger.workers.size > 0 ? [this] : [];
  }

  connect(link: PoolsLink, stop: AbortSignal): void {
    this.#link = link;
    const timer = setInterval(() => this.#tick(), TICK_MS).unref();
    stop.addEventListener("abort", () => {
      clearInterval(timer);
      this.#takeTurn();
      this.#closed = true;
    });
  }

  /** To be called whenever a timetable has changed. */
  followClasses(timetableOf: (pool: string) => Timetable | undefined): void {
    this.#timetableOf = timetableOf;
    this.#classesAt = 0;
    // With no clock running, this is what reports a class that names a worker type.
    if (this.managers.length === 0) this.desktops.follow(timetableOf, Date.now());
  }

  survey(): Promise<Survey> {
    const surveys = [...this.ledger.schedulers].map(([pool, { floor }]) => surveyOf(floor, pool, Date.now()));
    const nodes = new Map(surveys.flatMap((survey) => [...survey.nodes]));
    return Promise.resolve({ nodes, waiting: surveys.flatMap(({ waiting }) => waiting) });
  }

  cordon(node: string): Promise<void> {
    return this.#storeCordon(node, true);
  }

  /** The cordon has already sent the idle workers away, and jobs run to their end. */
  drain(): Promise<void> {
    return Promise.resolve();
  }

  uncordon(node: string): Promise<void> {
    return this.#storeCordon(node, false);
  }

  /** Acts on all that has changed, and says whether it is on disk. Calls that come together share one write. */
  settle(): Promise<boolean> {
    this.#turn ??= setImmediate(() => this.#takeTurn());
    return new Promise((resolve) => this.#waiters.push(resolve));
  }

  /** Tells the schedulers how the nodes stand. */
  look(now: number): void {
    const { core, ledger } = this;
    for (const [name, workers] of ledger.workers) {
      const node = core.fleet.named(name);
      if (mayWork(node) && node.state !== "down" && node.state !== "off") continue;
      const cause = mayWork(node) ? `${name} is ${node.state}` : `${name} no longer takes work`;
      for (const live of workers.values()) {
        ledger.lose(live, cause, now, true);
        if (!node) ledger.forget(live, now);
      }
    }
    // A pool counts a node that is out of sight as on, but no order would reach it.
    const usable = (node: PoolNode): PoolNode => {
      const known = core.fleet.named(node.name);
      const isHeard = known?.state === "up" || known?.state === "suspect";
      return mayWork(known) && (isHeard || node.state !== "on") ? node : { ...node, state: "unusable" };
    };
    for (const [pool, scheduler] of ledger.schedulers) {
      scheduler.setNodes(this.#link?.nodes(pool).map(usable) ?? [], (node) => this.nodes.get(node)?.allows ?? NO_TYPES);
    }
  }

  #tick(): void {
    const now = Date.now();
    const { ledger } = this;
    this.#ticks++;
    this.look(now);
    if (this.#timetableOf && this.#ticks >= this.#classesAt) {
      this.#classesAt = this.#ticks + EVERY.classes;
      this.desktops.follow(this.#timetableOf, now);
    }
    this.desktops.endClasses(now);
    if (this.#ticks % EVERY.repeat === 0)
      for (const node of [...ledger.workers.keys(), ...this.#silent]) ledger.untold.add(node);
    if (this.#ticks % EVERY.prune === 0) ledger.store.prune();
    this.#takeTurn();
  }

  #takeTurn(): void {
    const { ledger } = this;
    clearImmediate(this.#turn);
    this.#turn = undefined;
    if (!this.#closed) ledger.step(Date.now());
    const isBusy = ledger.store.hasChanges || [...ledger.schedulers.values()].some(({ waiting }) => waiting.size > 0);
    const isStored = !this.#closed && ledger.store.commit();
    for (const resolve of this.#waiters.splice(0)) resolve(isStored);
    if (!isStored) return;
    for (const name of ledger.untold) {
      const node = this.core.fleet.named(name);
      if (node?.approved && this.#notes.tell(node.id, JOBS_TOPIC, ordersFor(ledger, name))) this.#silent.add(name);
      else this.#silent.delete(name);
    }
    ledger.untold.clear();
    if (isBusy) this.#link?.lookAgain();
  }

  #isServed(node: string): boolean {
    return [...this.ledger.schedulers.values()].some(({ floor }) => floor.hosts.has(node));
  }

  #greet(node: FleetNode | undefined): void {
    if (!node || !(this.#isServed(node.name) || this.ledger.workers.has(node.name))) return;
    this.ledger.untold.add(node.name);
    if (this.#link) void this.settle();
  }

  #hear(id: NodeId, message: unknown): void {
    const { name, approved } = this.core.fleet.get(id)!;
    if (!approved) return;
    const { allows, fault, workers } = reportSchema.parse(message);
    this.#silent.delete(name);
    if (this.#isServed(name) && !isDeepStrictEqual(allows, this.nodes.get(name)?.allows)) {
      if (fault) this.core.events.record({ kind: "job", node: id, message: `${name} takes no jobs: ${fault}` }, "warn");
      this.#saveNode(name, { allows });
    }
    hearWorkers(this.core, this.ledger, name, workers, Date.now());
    if (this.ledger.store.hasChanges) void this.settle();
  }

  #saveNode(name: string, changes: Partial<NodeRecord>): void {
    const record = { name, allows: NO_TYPES, cordoned: false, ...this.nodes.get(name), ...changes };
    this.nodes.set(name, record);
    this.ledger.store.save("job_nodes", name, record);
  }

  #setCordon(node: string, cordoned: boolean): void {
    for (const scheduler of this.ledger.schedulers.values()) scheduler.setCordon(node, cordoned);
  }

  async #storeCordon(node: string, cordoned: boolean): Promise<void> {
    this.#setCordon(node, cordoned);
    this.#saveNode(node, { cordoned });
    if (!(await this.settle()))
      throw new Error(`the collector cannot write to its database: ${this.ledger.store.fault}`);
  }
}
