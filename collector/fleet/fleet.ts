import { EventEmitter } from "node:events";
import type { Footprint } from "../../shared/footprint.ts";
import { expandHostRange } from "../../shared/host-range.ts";
import type { Inventory, Labels, NodeId, NodeState, Offer, ProbeHealth } from "../../shared/node.ts";
import { Refusal } from "../../shared/refusal.ts";
import type { Selectable } from "../../shared/selector.ts";
import type { Sample } from "../../shared/series.ts";
import { suggest } from "../../shared/suggest.ts";

const MOST_PROBES = 64;

export interface LatestSample {
  sample: Sample;
  /** When it arrived, by `performance.now()`. See `isFresh`. */
  arrivedAt: number;
}

/** What the collector knows of a node now. Only the roster and the tree change it. */
export interface FleetNode {
  readonly id: NodeId;
  /** Unique in the fleet. */
  name: string;
  domain: string;
  /** The node's own labels, under those that were set on the collector. */
  labels: Labels;
  /** False for a copy of another node or a later claimant of a name: it is monitored, but gets no actions. */
  approved: boolean;
  /** Its name, domain and labels without the changes that it has made itself since it joined or was last approved. */
  vouched?: Selectable | undefined;
  /** The config declares it, and no agent has ever joined as it. */
  agentless: boolean;
  /** The config protects it from every action. */
  protected: boolean;
  /** It is the machine that the collector runs on. */
  hostsCollector: boolean;
  role: "aggregator" | "member";
  state: NodeState;
  /** A sentence that says why. */
  stateReason: string;
  /** Unix ms. */
  stateSince: number;
  /** Changes when the machine, not only its agent, has restarted. Empty if unknown. */
  machineBoot: string;
  addresses: readonly string[];
  offer: Offer;
  inventory: Inventory | undefined;
  /** Its agent's release, and the end of its certificate in Unix ms, as it last told them. */
  version?: string | undefined;
  certificateExpires?: number | undefined;
  health: readonly ProbeHealth[];
  /** By probe. */
  readonly latest: Map<string, LatestSample>;
}

interface FleetEvents {
  /** A node was added, or something other than its state and samples changed. */
  change: [node: FleetNode];
  state: [node: FleetNode, before: NodeState];
  remove: [node: FleetNode];
  /** Readings of this moment, never replayed or delayed ones. `time` is Unix ms. Called for every frame: be quick. */
  samples: [node: FleetNode, samples: readonly Sample[], time: number];
  /** Listeners of `samples` may add what they keep for the node. */
  mark: [node: FleetNode, footprint: Footprint];
}

/** The nodes as the rest of the collector sees them. */
export class Fleet extends EventEmitter<FleetEvents> {
  readonly #nodes = new Map<NodeId, FleetNode>();
  readonly #byName = new Map<string, FleetNode>();
  /** Somebody has a live view open. */
  isWatched = false;
  /** The nodes with new labels that listeners have yet to hear of. */
  readonly untold = new Set<NodeId>();

  get size(): number {
    return this.#nodes.size;
  }

  all(): IterableIterator<FleetNode> {
    return this.#nodes.values();
  }

  /** Alerts and events need not have a node. */
  get(id: NodeId | undefined): FleetNode | undefined {
    return id === undefined ? undefined : this.#nodes.get(id);
  }

  named(name: string): FleetNode | undefined {
    return this.#byName.get(name);
  }

  /** The nodes in a host range. A name that no node has is refused, so that a slip never acts on a part of the list. */
  inRange(range: string): FleetNode[] {
    return expandHostRange(range).map((name) => {
      const node = this.#byName.get(name);
      if (!node) throw new Refusal(`no node is named "${name}"${suggest(name, [...this.#byName.keys()])}`);
      return node;
    });
  }

  add(node: FleetNode): void {
    this.#nodes.set(node.id, node);
    this.#byName.set(node.name, node);
    this.emit("change", node);
  }

  update(node: FleetNode, changes: Partial<FleetNode>): void {
    this.#byName.delete(node.name);
    this.add(Object.assign(node, changes));
  }

  setState(node: FleetNode, state: NodeState, reason: string): void {
    const before = node.state;
    Object.assign(node, { state, stateReason: reason, stateSince: state === before ? node.stateSince : Date.now() });
    this.emit("state", node, before);
  }

  remove(node: FleetNode): void {
    this.#nodes.delete(node.id);
    this.#byName.delete(node.name);
    this.emit("remove", node);
  }

  mark(node: FleetNode, footprint: Footprint): void {
    footprint.add(node, node.latest, ...node.latest.values());
    this.emit("mark", node, footprint);
  }

  /** Takes in a frame's samples. `now` is `performance.now()`. */
  receive(node: FleetNode, samples: readonly Sample[], time: number, now: number): void {
    for (const sample of samples) {
      const latest = node.latest.get(sample.layout.probe);
      if (latest) {
        latest.sample = sample;
        latest.arrivedAt = now;
        continue;
      }
      // A faulty agent could invent probes without end. One that is still in use comes back with its next sample.
      if (node.latest.size >= MOST_PROBES) node.latest.delete(node.latest.keys().next().value!);
      node.latest.set(sample.layout.probe, { sample, arrivedAt: now });
    }
    this.emit("samples", node, samples, time);
  }
}
