import { type AnyAction, isCordonAction, isEmergency, isPowerAction, targetKey } from "../../shared/action.ts";
import type { NodeId } from "../../shared/node.ts";
import type { Budgets, Claim } from "./budgets.ts";
import type { Job } from "./job.ts";
import { actionsIn, kindOf } from "./kinds/list.ts";

export function collide(a: AnyAction, b: AnyAction): boolean {
  if (isCordonAction(a) || isCordonAction(b)) return a.type === b.type;
  return kindOf(a).power || kindOf(b).power || targetKey(a) === targetKey(b);
}

/** Wakes are paced by the stagger, shutdowns by the switchboard, and a room of either must not hold up repairs. */
export function takesPlace(actions: readonly AnyAction[]): boolean {
  return (
    !actions.some(isEmergency) &&
    actions.some((action) => action.type !== "wake" && action.type !== "shutdown" && !isCordonAction(action))
  );
}

/** The tries in flight. Each holds its targets and its share of the budgets. */
export class Flights {
  /** The tries that wait for workload managers, which can take as long as a job runs. */
  readonly withManagers = new Set<Job>();
  readonly #budgets: Budgets;
  readonly #byNode = new Map<NodeId, Map<Job, Claim>>();
  #size = 0;
  #placesTaken = 0;
  #placesWithManagers = 0;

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

  /** Reboots that wait for their drains hold back further ones, and no repairs. */
  placesAgainst(actions: readonly AnyAction[]): number {
    const drains = actions.some((action) => kindOf(action).power || isCordonAction(action));
    return this.#placesTaken - (drains ? 0 : this.#placesWithManagers);
  }

  setWithManagers(job: Job, waits: boolean): void {
    if (this.withManagers.has(job) === waits) return;
    if (waits) this.withManagers.add(job);
    else this.withManagers.delete(job);
    if (takesPlace(this.#byNode.get(job.node)!.get(job)!.actions)) this.#placesWithManagers += waits ? 1 : -1;
  }

  on(node: NodeId): Iterable<Job> | undefined {
    return this.#byNode.get(node)?.keys();
  }

  /** A try that waits for workload managers lets repairs and emergencies pass. */
  inTheWayOf(node: NodeId, actions: readonly AnyAction[], self?: Job): AnyAction | undefined {
    const blocks = actions.some(isEmergency)
      ? isPowerAction
      : (each: AnyAction) => actions.some((action) => collide(each, action));
    const passes =
      actions.some(isEmergency) || !actions.some((action) => kindOf(action).power || isCordonAction(action));
    for (const [job, claim] of this.#byNode.get(node) ?? []) {
      if (job === self || (passes && this.withManagers.has(job))) continue;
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
    this.setWithManagers(job, job.flight?.phase === "managers");
    if (takesPlace(actions)) this.#placesTaken++;
  }

  /** Says whether that may have made room in a budget. */
  remove(job: Job): boolean {
    this.setWithManagers(job, false);
    const claims = this.#byNode.get(job.node)!;
    const claim = claims.get(job)!;
    claims.delete(job);
    if (claims.size === 0) this.#byNode.delete(job.node);
    this.#size--;
    if (takesPlace(claim.actions)) this.#placesTaken--;
    return this.#budgets.release(claim);
  }
}
