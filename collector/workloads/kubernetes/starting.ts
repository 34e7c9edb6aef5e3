import type { Resources } from "../workload.ts";
import type { Node } from "./kinds.ts";
import { raise } from "./requests.ts";

/** How long after a machine is on its kubelet, network and device plugins may take. */
const START_MS = 300_000;
const CORDON_TAINT = "node.kubernetes.io/unschedulable";
/** What a node is tainted with only because it is off, or has not finished starting. */
const PASSING_TAINT =
  /^(node\.kubernetes\.io\/(not-ready|unreachable|network-unavailable)|node\.cloudprovider\.kubernetes\.io\/shutdown|node\.cilium\.io\/agent-not-ready|(startup|status|ignore)-taint\.cluster-autoscaler\.kubernetes\.io\/.*)$/;

/** Shows nodes that are off or starting as they will be. One that has been on for a while is taken as it is. */
export class Starting {
  readonly #startupTaints: readonly string[];
  readonly #onSince = new Map<string, number>();
  /** A kubelet reports no devices from its start until their plugins have registered again. */
  readonly #offered = new Map<string, Resources>();

  constructor(startupTaints: readonly string[]) {
    this.#startupTaints = startupTaints;
  }

  /** `now` is in ms on any steady clock. */
  expected(node: Node, isOn: boolean, now: number): Node {
    const { name } = node;
    if (!isOn) this.#onSince.delete(name);
    else if (!this.#onSince.has(name)) this.#onSince.set(name, now);
    const hasStarted = isOn && now - this.#onSince.get(name)! >= START_MS;
    const isPassing = (key: string): boolean => PASSING_TAINT.test(key) || this.#startupTaints.includes(key);
    const taints = node.taints.filter(({ key }) => key !== CORDON_TAINT && (hasStarted || !isPassing(key)));
    const before = Object.entries(this.#offered.get(name) ?? {}).filter(([key]) => key.includes("/"));
    const allocatable = hasStarted
      ? node.allocatable
      : raise(raise({ ...node.allocatable }, node.devices), Object.fromEntries(before));
    this.#offered.set(name, allocatable);
    const isStarting = !node.isReady || node.taints.some(({ key }) => !hasStarted && isPassing(key));
    return { ...node, taints, allocatable, isStarting };
  }
}
