import { isCordonAction, type AnyAction } from "../../shared/action.ts";
import type { NodeId } from "../../shared/node.ts";
import { selects } from "../../shared/selector.ts";
import type { Budget, BudgetLimits } from "./config.ts";
import type { Cordons } from "./cordons.ts";
import { kindOf, serviceOf } from "./kinds/list.ts";
import { hasFailed, isStopped, works, type GateNode, type World } from "./world.ts";

/** A try in flight. Its node counts as unavailable from before the command is sent until its effect has shown. */
export interface Claim {
  node: NodeId;
  actions: readonly AnyAction[];
}

export interface Tally {
  name: string;
  members: number;
  /** How many must stay available. */
  keep: number;
  available: Set<NodeId>;
  inFlight: Set<NodeId>;
  /** By service, the available nodes on which it is stopped. Counted when a `stop` asks. */
  stopped: Map<string, NodeId[]>;
}

/** A count, or a percentage rounded up. */
export function countOf(amount: number | string, members: number): number {
  return typeof amount === "number" ? amount : Math.ceil((Number.parseInt(amount) * members) / 100);
}

/** How many of its members a budget keeps available. */
export function keptOf({ minAvailable, maxUnavailable = 0 }: BudgetLimits, members: number): number {
  if (minAvailable !== undefined) return countOf(minAvailable, members);
  return Math.max(0, members - countOf(maxUnavailable, members));
}

function isMember({ select, service }: Budget, node: GateNode): boolean {
  return (
    node.approved && selects(select, node) && (!service || node.offer.services.some(({ name }) => name === service))
  );
}

/** A reboot or a named command may disturb any service of its node. A wake disturbs nothing, and a drain no service. */
function touches({ service }: Budget, actions: readonly AnyAction[]): boolean {
  return actions.some((action) => {
    if (isCordonAction(action)) return action.type !== "uncordon" && !service;
    return action.type !== "wake" && (!service || (serviceOf(action) ?? service) === service);
  });
}

/** Disruption budgets: how much of a group of nodes or services actions may take away at one time. */
export class Budgets {
  readonly #budgets: [name: string, budget: Budget][];
  readonly #world: World;
  readonly #cordons: Cordons;
  readonly #claims = new Map<NodeId, Claim[]>();
  readonly #tallies = new Map<string, Tally>();
  /** The tallies that were counted in this turn. An older one is good for saying "wait", but never for "go". */
  readonly #fresh = new Set<string>();
  /** By fresh tally, the nodes that were released since. Counting all again for each of them would be quadratic. */
  readonly #released = new Map<string, GateNode[]>();

  constructor(budgets: Record<string, Budget>, world: World, cordons: Cordons) {
    this.#budgets = Object.entries(budgets);
    this.#world = world;
    this.#cordons = cordons;
  }

  /** `recount` drops the old tallies, so that what has come back since is seen. */
  newTurn(recount: boolean): void {
    this.#fresh.clear();
    for (const name of this.#released.keys()) this.#tallies.delete(name);
    this.#released.clear();
    if (recount) this.#tallies.clear();
  }

  cover(node: GateNode, actions: readonly AnyAction[]): boolean {
    return this.#over(node, actions).length > 0;
  }

  /** Why a try must wait, if it must. */
  objection(node: GateNode, actions: readonly AnyAction[]): string | undefined {
    for (const [name, budget] of this.#over(node, actions)) {
      const older = this.#fresh.has(name) ? undefined : this.#tallies.get(name);
      const objection =
        (older && this.#objection(budget, older, node, actions)) ??
        this.#objection(budget, this.#tally(name, budget), node, actions);
      if (objection) return objection;
    }
    return undefined;
  }

  claim(claim: Claim): void {
    this.#claims.set(claim.node, [...(this.#claims.get(claim.node) ?? []), claim]);
    const node = this.#world.node(claim.node);
    for (const [name] of node ? this.#over(node, claim.actions) : []) {
      this.#tallies.get(name)?.available.delete(claim.node);
      this.#tallies.get(name)?.inFlight.add(claim.node);
    }
  }

  /** Says whether that may have made room. */
  release(claim: Claim): boolean {
    const others = this.#claims.get(claim.node)?.filter((other) => other !== claim);
    if (others?.length) this.#claims.set(claim.node, others);
    else this.#claims.delete(claim.node);
    const node = this.#world.node(claim.node);
    const budgets = node ? this.#over(node, claim.actions) : this.#budgets;
    for (const [name] of budgets) {
      if (!node || !this.#fresh.has(name)) this.#tallies.delete(name);
      else if (this.#released.has(name)) this.#released.get(name)!.push(node);
      else this.#released.set(name, [node]);
    }
    return budgets.length > 0;
  }

  tallies(): Tally[] {
    this.newTurn(true);
    return this.#budgets.map(([name, budget]) => this.#tally(name, budget));
  }

  #over(node: GateNode, actions: readonly AnyAction[]): [name: string, budget: Budget][] {
    return this.#budgets.filter(([, budget]) => touches(budget, actions) && isMember(budget, node));
  }

  #objection(budget: Budget, tally: Tally, node: GateNode, actions: readonly AnyAction[]): string | undefined {
    const { name, members, keep, available, inFlight } = tally;
    if (this.#isRepair(budget, node, actions)) {
      // Waiting for room would deadlock, since only repairs can make it. They still go no faster than disruptions.
      const others = inFlight.size - Number(inFlight.has(node.id));
      if (others < Math.max(1, members - keep)) return undefined;
      return `the budget "${name}" has no room beside the actions in flight on ${others} of its ${members} nodes`;
    }
    const gone = new Set([node.id, ...this.#withoutWhatStops(tally, actions)].filter((id) => available.has(id)));
    const left = available.size - gone.size;
    if (left >= keep) return undefined;
    return `the budget "${name}" keeps ${keep} of ${members} available, and this would leave ${left}`;
  }

  /** A node with a stopped service counts as available, or it would hold all else. To a stop of the same one, it does not. */
  #withoutWhatStops({ available, stopped }: Tally, actions: readonly AnyAction[]): NodeId[] {
    const last = actions.at(-1);
    if (last?.type !== "stop") return [];
    const isOff = (id: NodeId): boolean => isStopped(this.#world.service(id, last.service));
    if (!stopped.has(last.service)) stopped.set(last.service, [...available].filter(isOff));
    return stopped.get(last.service)!;
  }

  /** Whether the actions take away nothing that works. A missing reading is no proof that something is broken. */
  #isRepair(budget: Budget, node: GateNode, actions: readonly AnyAction[]): boolean {
    return actions.every((action) => {
      if (kindOf(action).restores) return true;
      if (isCordonAction(action)) {
        const isOut = node.state === "down" || node.state === "off" || this.#cordons.on(node.id).length > 0;
        // With further steps, those decide.
        return isOut || !actions.every(isCordonAction);
      }
      if (action.type === "shutdown") return node.state === "off";
      if (action.type === "power-cycle") return node.state === "down" || node.state === "off";
      const service = budget.service ?? serviceOf(action);
      if (!service) return node.offer.services.some(({ name }) => hasFailed(this.#world.service(node.id, name)));
      const reading = this.#world.service(node.id, service);
      return hasFailed(reading) || isStopped(reading);
    });
  }

  /** A node counts by its services, so that a rolling restart halts at the first one that does not come back. */
  #isAvailable({ service }: Budget, node: GateNode): boolean {
    if (node.state !== "up" || (!service && this.#cordons.on(node.id).length > 0)) return false;
    return (service ? [{ name: service }] : node.offer.services).every(({ name }) => {
      const reading = this.#world.service(node.id, name);
      return works(reading) || (!service && isStopped(reading));
    });
  }

  #tally(name: string, budget: Budget): Tally {
    const known = this.#tallies.get(name);
    const released = this.#released.get(name) ?? [];
    this.#released.delete(name);
    if (known && this.#fresh.has(name)) {
      for (const node of released) {
        known.inFlight.delete(node.id);
        known.available.delete(node.id);
        known.stopped.clear();
        this.#count(node, budget, known);
      }
      return known;
    }
    const tally: Tally = { name, members: 0, keep: 0, available: new Set(), inFlight: new Set(), stopped: new Map() };
    for (const node of this.#world.nodes()) {
      if (!isMember(budget, node)) continue;
      tally.members++;
      this.#count(node, budget, tally);
    }
    tally.keep = keptOf(budget, tally.members);
    this.#tallies.set(name, tally);
    this.#fresh.add(name);
    return tally;
  }

  #count(node: GateNode, budget: Budget, { inFlight, available }: Tally): void {
    if (this.#claims.get(node.id)?.some(({ actions }) => touches(budget, actions))) inFlight.add(node.id);
    else if (this.#isAvailable(budget, node)) available.add(node.id);
  }
}
