import { isEmergency, isPowerAction, type AnyAction } from "../../shared/action.ts";
import type { NodeId } from "../../shared/node.ts";
import type { Budgets, Claim } from "./budgets.ts";
import type { Job } from "./job.ts";
import { actionsIn, kindOf, targetKey } from "./kinds/list.ts";

export function collide(a: AnyAction, b: AnyAction): boolean {
  return kindOf(a).power || kindOf(b).power || targetKey(a) === targetKey(b);
}

/** Wakes are paced by the stagger, shutdowns by the switchboard, and a room of either must not hold up repairs. */
export function takesPlace(actions: readonly AnyAction[]): boolean {
  return !actions.some(isEmergency) && actions.some(({ type }) => type !== "wake" && type !== "shutdown");
}

/** The tries in flight. Each holds its targets and its share of the budgets. */
export class Flights {
  readonly #budgets: Budgets;
  readonly #byNode = new Map<NodeId, Map<Job, Claim>>();
  #size = 0;
  #placesTaken = 0;

  constructor(budgets: Budgets) {
    this.#budgets = budgets;
  }

  get size(): number {
    return this.#size;
  }

  /** How many count against the gate's concurrency. */
  get placesTaken(): number {
    return this.#placesTaken;
  }

  on(node: NodeId): Iterable<Job> | undefined {
    return this.#byNode.get(node)?.keys();
  }

  inTheWayOf(node: NodeId, actions: readonly AnyAction[]): AnyAction | undefined {
    const blocks = actions.some(isEmergency)
      ? isPowerAction
      : (each: AnyAction) => actions.some((action) => collide(each, action));
    for (const claim of this.#byNode.get(node)?.values() ?? []) {
      const other = claim.actions.find(blocks);
      if (other) return other;
    }
    return undefined;
  }

  add(job: Job, actions = actionsIn(job.flight!.steps)): void {
    const claim = { node: job.node, actions };
    this.#byNode.set(job.node, (this.#byNode.get(job.node) ?? new Map<Job, Claim>()).set(job, claim));
    this.#budgets.claim(claim);
    this.#size++;
    if (takesPlace(actions)) this.#placesTaken++;
  }

  /** Says whether that may have made room in a budget. */
  remove(job: Job): boolean {
    const claims = this.#byNode.get(job.node)!;
    const claim = claims.get(job)!;
    claims.delete(job);
    if (claims.size === 0) this.#byNode.delete(job.node);
    this.#size--;
    if (takesPlace(claim.actions)) this.#placesTaken--;
    return this.#budgets.release(claim);
  }
}
