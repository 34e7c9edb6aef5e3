import type { Pin, Resources, RunningWork, Standing, WaitingWork } from "../workload.ts";
import type { Refused } from "./drains.ts";
import type { Budget, Cluster, Node } from "./kinds.ts";
import { admits, Placement } from "./placement.ts";
import type { Pod } from "./pod.ts";
import { add, PORT } from "./requests.ts";
import { addTo, SelectorIndex } from "./selector-index.ts";

/** The planner asks where a pod may go only if it waits or its node may leave, so that is worked out on demand. */
class PodWork implements RunningWork {
  readonly name: string;
  readonly requests: Resources;
  readonly apart: string | undefined;
  readonly pin: Pin | undefined;
  readonly #pod: Pod;
  readonly #placement: Placement;
  #nodes: ReadonlySet<string> | undefined;

  constructor(pod: Pod, placement: Placement, pin?: Pin) {
    this.name = pod.name;
    this.requests = pod.requests;
    this.apart = Placement.apart(pod);
    this.pin = pin;
    this.#pod = pod;
    this.#placement = placement;
  }

  get nodes(): ReadonlySet<string> {
    return (this.#nodes ??= this.#placement.nodesFor(this.#pod));
  }
}

/** Turns one view of a cluster into what the planner reads. */
export class Reading {
  readonly #cluster: Cluster;
  readonly #placement: Placement;
  readonly #budgets = new SelectorIndex<Budget>();
  readonly #podsOn = new Map<string | undefined, Pod[]>();
  readonly #ports: Record<string, number> = {};

  constructor(cluster: Cluster, pooled: ReadonlyMap<string, Node>) {
    this.#cluster = cluster;
    this.#placement = new Placement(cluster, pooled);
    for (const budget of cluster.budgets) this.#budgets.add(budget, [budget.namespace]);
    for (const pod of cluster.pods) {
      addTo(this.#podsOn, pod.node, pod);
      for (const key in pod.requests) if (key.startsWith(PORT)) this.#ports[key] = 1;
    }
  }

  #on({ name }: Node): readonly Pod[] {
    return this.#podsOn.get(name) ?? [];
  }

  /** `isDue` says whether a DaemonSet's pod that asks to be evicted still has to go. */
  standing(node: Node, isDue: (pod: Pod) => boolean, refused?: Refused): Standing {
    const pods = this.#on(node);
    const work = pods.filter(({ isResident }) => !isResident).map((pod) => this.#work(pod, refused));
    const isRefused = refused && pods.some(({ uid, isEnding }) => uid === refused.uid && !isEnding);
    for (const pod of pods)
      if (pod.wantsEviction && isDue(pod)) work.push({ name: pod.name, requests: {}, expendable: true });
    return {
      state: node.state,
      note: node.note,
      work,
      waitsFor: isRefused ? refused.reason : undefined,
      capacity: this.#capacity(node),
      pin: node.mark ? { code: "mark", reason: node.mark } : this.#systemPin(pods),
    };
  }

  /** The most important first, and among those the largest, which packs them on fewer nodes. */
  waiting(now: number): WaitingWork[] {
    return (this.#podsOn.get(undefined) ?? [])
      .filter(
        ({ waitsFrom = Infinity, isResident, isEnding, isFiller }) =>
          waitsFrom <= now && !isResident && !isEnding && !isFiller,
      )
      .sort((a, b) => b.priority - a.priority || (b.requests.cpu ?? 0) - (a.requests.cpu ?? 0))
      .map((pod) => new PodWork(pod, this.#placement));
  }

  #work(pod: Pod, refused: Refused | undefined): RunningWork {
    const { name, requests } = pod;
    if (pod.isEnding) return { name, requests, expendable: true };
    // A webhook that objects counts as a budget, so that the pool gives such a drain up in time.
    const pin =
      pod.pin ?? (refused?.uid === pod.uid ? { code: "budget", reason: refused.reason } : this.#budgetPin(pod));
    return pod.isFiller ? { name, requests: {}, expendable: true, pin } : new PodWork(pod, this.#placement, pin);
  }

  #budgetPin(pod: Pod): Pin | undefined {
    const [budget, second] = this.#budgets.selecting(pod);
    if (second) {
      return {
        code: "budget",
        reason: `${budget!.name} and ${second.name} both cover the pod ${pod.name}, so it cannot be evicted`,
      };
    }
    if (!budget || budget.allowsOne) return undefined;
    return { code: "budget", reason: `the budget ${budget.name} allows no eviction of the pod ${pod.name}` };
  }

  /** Such a pod is not moved to save power, but may be when somebody asks for a drain. */
  #systemPin(pods: readonly Pod[]): Pin | undefined {
    const pod = pods.find(
      (each) =>
        each.namespace === "kube-system" &&
        !(each.isResident || each.isEnding || each.isFiller || each.isSafe) &&
        this.#budgets.selecting(each).length === 0,
    );
    return pod && { code: "mark", reason: `the system pod ${pod.name} has no disruption budget` };
  }

  /** A DaemonSet that was made while the node was off has no pod there yet, and will have. */
  #capacity(node: Node): Resources {
    const capacity = { ...node.allocatable, ...this.#ports };
    const residents = this.#on(node).filter(({ isResident }) => isResident);
    for (const { requests } of residents) add(capacity, requests, -1);
    for (const { uid, wishes, requests } of this.#cluster.daemonSets) {
      if (!residents.some(({ owner }) => owner === uid) && admits(node, wishes)) add(capacity, requests, -1);
    }
    for (const key in capacity) capacity[key] = Math.max(0, capacity[key]!);
    return capacity;
  }
}
