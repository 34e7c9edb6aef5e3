import type { NodeId } from "../../shared/node.ts";
import type { HeldWake } from "../../shared/power/notes.ts";
import type { FleetNode } from "../fleet/fleet.ts";
import { LOT_SIZE } from "../lots.ts";
import type { Plant } from "./plant.ts";
import type { ComingWake } from "./switch.ts";
import { targetsOf } from "./wiring.ts";

/** The holder can fail with the collector, so each subnet has a second. */
const HOLDERS_PER_SUBNET = 2;
const MOST_HELD = 5000;
/** Holds and roles change without a word to this class. */
const REVIEW_MS = 3000;
/** After a start, agents keep what they hold until there is a new plan, or none is likely to come. */
const FIRST_PLAN_MS = 120_000;

/** Leaves the coming wakes with agents that can send them: a subnet's aggregator first. */
export class Holders {
  readonly #plant: Plant;
  readonly #allows: (node: FleetNode, at: number) => boolean;
  /** What each agent was last told, as JSON. */
  readonly #told = new Map<NodeId, string>();
  /** Agents with a new session, whose list may be from an earlier run. */
  readonly #unsure = new Set<NodeId>();
  #wakes: readonly ComingWake[] = [];
  /** The shares of the last review, while further lots of new sessions wait to hear them. */
  #halfTold: Map<NodeId, HeldWake[]> | undefined;
  #reviewAt = performance.now() + FIRST_PLAN_MS;

  /** `allows` is the gate's word on a wake that it will not be there to see. */
  constructor(plant: Plant, allows: (node: FleetNode, at: number) => boolean) {
    this.#plant = plant;
    this.#allows = allows;
  }

  replace(wakes: readonly ComingWake[]): void {
    this.#wakes = wakes.toSorted((a, b) => a.at - b.at);
    this.#reviewAt = 0;
  }

  began(node: NodeId): void {
    this.#unsure.add(node);
  }

  /** Tells those whose share has changed, and one lot of those with a new session. */
  update(): void {
    const isDue = performance.now() >= this.#reviewAt;
    const shares = isDue ? this.#shares() : this.#halfTold;
    if (!shares) return;
    if (isDue) this.#reviewAt = performance.now() + REVIEW_MS;
    const { neighbours, settings, core } = this.#plant;
    const { wolPort: port, stagger: staggerMs } = settings.power;
    const unsure = [...this.#unsure].slice(0, LOT_SIZE);
    for (const id of isDue ? new Set([...shares.keys(), ...this.#told.keys(), ...unsure]) : unsure) {
      const wakes = shares.get(id) ?? [];
      const json = JSON.stringify(wakes);
      if (json === this.#told.get(id) && !this.#unsure.has(id)) continue;
      // One that has no session now will begin another.
      const isTold = core.fleet.get(id) && neighbours.tell(id, { type: "hold", wakes, port, staggerMs });
      this.#unsure.delete(id);
      if (isTold && wakes.length > 0) this.#told.set(id, json);
      else this.#told.delete(id);
    }
    this.#halfTold = this.#unsure.size > 0 ? shares : undefined;
  }

  #shares(): Map<NodeId, HeldWake[]> {
    const { wiring } = this.#plant;
    const shares = new Map<NodeId, HeldWake[]>();
    const holders = new Map<string, FleetNode[]>();
    const rank = (node: FleetNode): number => (node.role === "aggregator" ? 0 : this.#told.has(node.id) ? 1 : 2);
    for (const { node, at } of this.#wakes) {
      if (!this.#allows(node, at)) continue;
      for (const plug of wiring.plugsWithMacs(node)) {
        if (!holders.has(plug.subnet)) {
          const senders = wiring.senders(plug.subnet).sort((a, b) => rank(a) - rank(b) || a.id - b.id);
          holders.set(plug.subnet, senders.slice(0, HOLDERS_PER_SUBNET));
        }
        for (const holder of holders.get(plug.subnet)!) {
          const share = shares.get(holder.id) ?? [];
          if (holder !== node && share.length < MOST_HELD)
            share.push({ node: node.name, at, targets: targetsOf(plug) });
          shares.set(holder.id, share);
        }
      }
    }
    return shares;
  }
}
