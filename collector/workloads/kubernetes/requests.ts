import { Refusal } from "../../../shared/refusal.ts";
import type { Resources } from "../workload.ts";

export type Quantities = Record<string, string>;
type Sum = Record<string, number>;

interface Container {
  restartPolicy?: string;
  resources?: { requests?: Quantities; limits?: Quantities };
  ports?: { containerPort: number; hostPort?: number; protocol?: string }[];
}

export interface SizedSpec {
  containers: Container[];
  initContainers?: Container[];
  resources?: { requests?: Quantities };
  overhead?: Quantities;
  hostNetwork?: boolean;
}

/** A host port counts as a resource of which every node has one. */
export const PORT = "port ";

const EXPONENTS: Record<string, number> = { n: -9, u: -6, m: -3, "": 0, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };

/** The number in a quantity such as `250m`, `1.5Gi` or `12e6`. */
export function amountOf(quantity: string): number {
  const [, digits, binary, exponent, suffix = ""] =
    /^([+-]?(?:\d+(?:\.\d*)?|\.\d+))(?:([KMGTPE])i|[eE]([+-]?\d+)|([numkMGTPE]))?$/.exec(quantity) ?? [];
  if (digits === undefined) throw new Refusal(`"${quantity.slice(0, 40)}" is not a Kubernetes quantity`);
  return binary
    ? Number(digits) * 1024 ** ("KMGTPE".indexOf(binary) + 1)
    : Number(`${digits}e${exponent ?? EXPONENTS[suffix]}`);
}

export function amountsOf(quantities: Quantities = {}): Sum {
  return Object.fromEntries(Object.entries(quantities).map(([key, quantity]) => [key, amountOf(quantity)]));
}

export function add(sum: Sum, more: Resources, times = 1): Sum {
  for (const key in more) sum[key] = (sum[key] ?? 0) + times * more[key]!;
  return sum;
}

export function raise(most: Sum, other: Resources): Sum {
  for (const key in other) most[key] = Math.max(most[key] ?? 0, other[key]!);
  return most;
}

/** The server fills in a pod's missing requests from its limits, but not those of a DaemonSet's template. */
const askedBy = ({ resources }: Container): Sum => amountsOf({ ...resources?.limits, ...resources?.requests });

/** What the scheduler sets aside for a pod. Init containers run one by one, each beside the sidecars before it. */
export function requestsOf({
  containers,
  initContainers = [],
  resources,
  overhead,
  hostNetwork,
}: SizedSpec): Resources {
  const running: Sum = {};
  const starting: Sum = {};
  const lasting = [...containers];
  for (const container of initContainers) {
    if (container.restartPolicy !== "Always") raise(starting, add(askedBy(container), running));
    else {
      add(running, askedBy(container));
      lasting.push(container);
    }
  }
  for (const container of containers) add(running, askedBy(container));
  const requests = add(
    { ...raise(running, starting), ...amountsOf(resources?.requests), pods: 1 },
    amountsOf(overhead),
  );
  for (const { containerPort, hostPort, protocol = "TCP" } of lasting.flatMap(({ ports = [] }) => ports)) {
    if (hostPort || hostNetwork) requests[`${PORT}${hostPort ?? containerPort}/${protocol}`] = 1;
  }
  return requests;
}
