import { AttentiveClock } from "../../shared/attentive-clock.ts";
import type { Footprint } from "../../shared/footprint.ts";
import { PROBE_MS, type Answer } from "../../shared/net/reach.ts";
import { NodeMap } from "../../shared/node-map.ts";
import type { NodeId, NodeState } from "../../shared/node.ts";
import { COLLECTOR, type Goodbye } from "../../shared/wire/protocol.ts";
import { Election, type CellRecord, type ElectionEffect } from "./election.ts";
import { Liveness, TICK_MS, type LivenessEffect } from "./liveness.ts";
import { LoadHistory } from "./load-history.ts";
import { REGROUP_MS, type Governed } from "./watch.ts";

/** An aggregator that answers pings, but gets no heartbeat through for this long, is of no use to its members. */
const MUTE_AGGREGATOR_MS = 10_000;

export type TreeEffect =
  | LivenessEffect
  | ElectionEffect
  /** Send this node its cell's present record. */
  | { type: "remind"; node: NodeId; record: CellRecord };

const NO_EFFECTS: readonly TreeEffect[] = [];

export interface Enlistment {
  node: NodeId;
  domain: string;
  cell: string;
  /** Used only when the node is first enlisted. */
  state: NodeState;
  /** Why it must not be an aggregator: its config, say, or a drain. */
  barred: string | undefined;
  /** Default: true. */
  approved?: boolean;
}

export interface SavedTree {
  records: readonly CellRecord[];
  incidents: readonly string[];
}

/**
 * The collector's decider for the monitoring tree: who is alive, and who aggregates. It has no socket, disk or timer.
 * Tell it what happened, call `tick` every `TICK_MS` unless the inbox is busy, and carry out what `takeEffects` returns.
 */
export class Tree {
  readonly #clock = new AttentiveClock(2.5 * TICK_MS);
  readonly #effects: TreeEffect[] = [];
  readonly #nodes = new NodeMap<{ barred: string | undefined; loads: LoadHistory; epoch: number }>();
  readonly #unwell = new Set<NodeId>();
  readonly #liveness: Liveness;
  readonly election: Election;
  #tickedAt = Infinity;

  constructor({ records, incidents }: SavedTree) {
    this.#liveness = new Liveness(incidents, (effect) => {
      this.#effects.push(effect);
      if (effect.type === "state") this.election.changed(effect.node);
    });
    const electorate = {
      obstacle: (node: NodeId) => this.#obstacle(node),
      disqualification: (node: NodeId) => this.#disqualification(node),
      isUp: (node: NodeId) => this.#liveness.watch(node)?.state === "up" && !this.#liveness.watch(node)?.unlinked,
      isUnwell: (node: NodeId) => this.#unwell.has(node),
      forecast: (node: NodeId) => this.#nodes.get(node)?.loads.forecast,
    };
    this.election = new Election(records, electorate, (effect) => {
      this.#effects.push(effect);
      if (effect.type === "appoint") this.#markRelays(effect.outgoing, effect.record.terms[0]?.node);
    });
  }

  takeEffects(): readonly TreeEffect[] {
    return this.#effects.length > 0 ? this.#effects.splice(0) : NO_EFFECTS;
  }

  /** Adds a node, or updates a known one. */
  enlist({ node, domain, cell, state, barred, approved = true }: Enlistment): void {
    this.#nodes.set(node, { loads: new LoadHistory(), epoch: 0, ...this.#nodes.get(node), barred });
    this.#liveness.enlist(node, domain, state);
    this.#liveness.watch(node)!.approved = approved;
    this.election.enlist(node, domain, cell);
    this.#liveness.watch(node)!.relays = this.election.cellOf(node)?.record.terms[0]?.node === node;
  }

  remove(node: NodeId): void {
    this.#nodes.delete(node);
    this.#liveness.remove(node);
    this.election.remove(node);
  }

  /** Whether an alarm is firing on the node. */
  setUnwell(node: NodeId, unwell: boolean): void {
    if (unwell) this.#unwell.add(node);
    else this.#unwell.delete(node);
    this.election.changed(node);
  }

  /** A frame arrived. `first` marks the first of a session, whose agent may know nothing, or only what is outdated. */
  heard(node: NodeId, via: NodeId, epoch: number, first: boolean, lagMs = 0): void {
    const known = this.#nodes.get(node);
    if (!known) return;
    // A link that was cut can deliver a last batch once it heals, from nodes that have died since.
    if (lagMs <= REGROUP_MS) this.#liveness.heard(node, via);
    if (epoch === known.epoch && !first) return;
    known.epoch = epoch;
    this.election.observed(node, epoch);
    const { record } = this.election.cellOf(node)!;
    if (first || epoch !== (record.terms[0]?.epoch ?? 0)) this.#effects.push({ type: "remind", node, record });
  }

  /** `load` is called only when a value is due. */
  sampled(node: NodeId, load: () => number | undefined): void {
    const loads = this.#nodes.get(node)?.loads;
    const value = loads?.isDue(this.#clock.now) ? load() : undefined;
    if (!loads || value === undefined) return;
    if (loads.empty) this.election.changed(node);
    loads.add(value, this.#clock.now);
  }

  mark(node: NodeId, footprint: Footprint): void {
    const known = this.#nodes.get(node);
    footprint.add(known, known?.loads, this.#liveness.watch(node));
  }

  /** Per core. */
  forecastLoad(node: NodeId): number | undefined {
    return this.#nodes.get(node)?.loads.forecast?.forecast;
  }

  /** Whether a batch from this node in this epoch counts. An aggregator that was replaced is fenced out by this. */
  mayRelay(node: NodeId, epoch: number): boolean {
    const [sitting] = this.election.cellOf(node)?.record.terms ?? [];
    return sitting?.node === node && sitting.epoch === epoch;
  }

  /** The node's own link to the collector closed. */
  unlinked(node: NodeId): void {
    this.#liveness.unlinked(node);
  }

  goodbye(node: NodeId, leaving: Goodbye): void {
    this.#liveness.goodbye(node, leaving);
  }

  govern(node: NodeId, state: Governed | undefined, reason: string): void {
    this.#liveness.govern(node, state, reason);
  }

  answered(node: NodeId): void {
    this.#liveness.answered(node);
  }

  /** The outcome of an `inquire`, from the collector or from the witness. */
  probed(node: NodeId, round: number, by: NodeId, answer: Answer): void {
    const news = this.#liveness.probed(node, round, by, answer);
    if (news && by === COLLECTOR && (answer === "host" || answer === "none")) this.election.unresponsive(node);
  }

  tick(monotonicMs: number): void {
    if (monotonicMs - this.#tickedAt > PROBE_MS) this.#liveness.discardInquiries();
    this.#tickedAt = monotonicMs;
    const now = this.#clock.advance(monotonicMs);
    this.#liveness.tick(now);
    this.election.tick(now);
  }

  #markRelays(outgoing: NodeId | undefined, incoming: NodeId | undefined): void {
    if (outgoing === incoming) return;
    const [before, after] = [outgoing, incoming].map((node) =>
      node === undefined ? undefined : this.#liveness.watch(node),
    );
    if (before) Object.assign(before, { relays: false, brokeAt: this.#clock.now });
    if (after) after.relays = true;
  }

  #obstacle(node: NodeId): string | undefined {
    const watch = this.#liveness.watch(node)!;
    const now = this.#clock.now;
    if (this.#nodes.get(node)!.barred) return this.#nodes.get(node)!.barred;
    if (watch.state === "up") return watch.unlinked && !watch.answering(now) ? "its link has closed" : undefined;
    // The members of a failed aggregator are all late, and are fit as long as their agents answer.
    return watch.expected && watch.excused(now) ? undefined : `it is ${watch.state}`;
  }

  #disqualification(node: NodeId): string | undefined {
    const watch = this.#liveness.watch(node)!;
    const now = this.#clock.now;
    if (!watch.expected) return watch.reason || `it is ${watch.state}`;
    const mute = now - watch.heardAt > MUTE_AGGREGATOR_MS && watch.answering(now) && this.#othersHeard(node);
    return this.#nodes.get(node)!.barred ?? (mute ? "its heartbeats do not arrive" : undefined);
  }

  /** Whether a member has been getting through for a while, which shows that the fault is not the collector's. */
  #othersHeard(node: NodeId): boolean {
    for (const member of this.election.cellOf(node)?.members ?? []) {
      const watch = this.#liveness.watch(member)!;
      if (watch.state === "up" && this.#clock.now - watch.upSince > MUTE_AGGREGATOR_MS / 2) return true;
    }
    return false;
  }
}
