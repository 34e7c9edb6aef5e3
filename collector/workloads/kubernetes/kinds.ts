// The kinds of object that are mirrored, and what is kept of each.
import type { Resources } from "../workload.ts";
import type { Versioned } from "./api.ts";
import type { Kind } from "./mirror.ts";
import { AUTOSCALER, podOf, wishesOf, type NodeWishes, type Pod, type PodSpec, type RawPod } from "./pod.ts";
import { amountsOf, requestsOf, type Quantities } from "./requests.ts";
import type { Labels, LabelSelector, NodeSelector, Taint } from "./selectors.ts";

/** The name under which the server records which fields Wakeherd has set. */
export const FIELD_MANAGER = "wakeherd";
export const CORDON_NOTE = "wakeherd/cordon";
const CONTROL_ROLES = ["control-plane", "master", "etcd"];

export interface RawNode extends Versioned {
  metadata: Versioned["metadata"] & {
    labels?: Labels;
    annotations?: Labels;
    managedFields?: { manager?: string; fieldsV1?: { "f:spec"?: { "f:unschedulable"?: object } } }[];
  };
  spec?: { unschedulable?: boolean; taints?: Taint[] };
  status?: { allocatable?: Quantities; capacity?: Quantities; conditions?: { type: string; status: string }[] };
}

export interface Node {
  name: string;
  labels: Labels;
  taints: readonly Taint[];
  state: "enabled" | "disabled" | "withheld";
  note: string | undefined;
  isReady: boolean;
  /** It is shown as it should become, and takes no pod yet. */
  isStarting?: boolean;
  /** Why it stays on even without pods. */
  mark: string | undefined;
  allocatable: Resources;
  /** Its extended resources, such as GPUs, including those that are not healthy now. */
  devices: Resources;
}

export interface DaemonSet {
  uid: string;
  requests: Resources;
  wishes: NodeWishes;
}

export interface Budget {
  name: string;
  namespace: string;
  selector: LabelSelector | undefined;
  allowsOne: boolean;
}

export interface Volume {
  claim: string | undefined;
  nodes: NodeSelector | undefined;
}

export interface Cluster {
  nodes: readonly Node[];
  pods: readonly Pod[];
  daemonSets: readonly DaemonSet[];
  budgets: readonly Budget[];
  volumes: readonly Volume[];
}

/** The note alone would outlast `kubectl uncordon`, and make the next `kubectl cordon` pass for Wakeherd's. */
function stateOf({ metadata, spec }: RawNode): Node["state"] {
  if (!spec?.unschedulable) return "enabled";
  const setters = metadata.managedFields?.filter(({ fieldsV1 }) => fieldsV1?.["f:spec"]?.["f:unschedulable"]) ?? [];
  const isOurs = setters.length === 1 && setters[0]!.manager === FIELD_MANAGER;
  return isOurs && metadata.annotations?.[CORDON_NOTE] !== undefined ? "disabled" : "withheld";
}

/** A control plane runs as mirror pods or outside the cluster, so its nodes look empty. */
function markOf({ metadata: { labels = {}, annotations = {} } }: RawNode): string | undefined {
  if (CONTROL_ROLES.some((role) => `node-role.kubernetes.io/${role}` in labels))
    return "it belongs to the cluster's control plane";
  const isMarked = annotations[`${AUTOSCALER}scale-down-disabled`] === "true";
  return isMarked ? "it has the annotation scale-down-disabled" : undefined;
}

export const NODES: Kind<RawNode, Node> = {
  path: "/api/v1/nodes",
  keep: (raw) => ({
    name: raw.metadata.name,
    labels: raw.metadata.labels ?? {},
    taints: raw.spec?.taints ?? [],
    state: stateOf(raw),
    note: raw.metadata.annotations?.[CORDON_NOTE],
    isReady: raw.status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True") ?? false,
    mark: markOf(raw),
    allocatable: amountsOf(raw.status?.allocatable),
    devices: Object.fromEntries(Object.entries(amountsOf(raw.status?.capacity)).filter(([key]) => key.includes("/"))),
  }),
};

export const UNFINISHED = "status.phase!=Succeeded,status.phase!=Failed";

export const PODS: Kind<RawPod, Pod> = { path: "/api/v1/pods", query: { fieldSelector: UNFINISHED }, keep: podOf };

export const DAEMON_SETS: Kind<
  Versioned & { metadata: { uid: string }; spec: { template: { spec: PodSpec } } },
  DaemonSet
> = {
  path: "/apis/apps/v1/daemonsets",
  keep: ({ metadata, spec: { template } }) => ({
    uid: metadata.uid,
    requests: requestsOf(template.spec),
    wishes: wishesOf(template.spec),
  }),
};

export const BUDGETS: Kind<
  Versioned & { spec?: { selector?: LabelSelector }; status?: { disruptionsAllowed?: number } },
  Budget
> = {
  path: "/apis/policy/v1/poddisruptionbudgets",
  keep: ({ metadata: { name, namespace = "" }, spec, status }) => ({
    name: `${namespace}/${name}`,
    namespace,
    selector: spec?.selector,
    allowsOne: (status?.disruptionsAllowed ?? 0) > 0,
  }),
};

export const VOLUMES: Kind<
  Versioned & { spec: { claimRef?: { namespace: string; name: string }; nodeAffinity?: { required?: NodeSelector } } },
  Volume
> = {
  path: "/api/v1/persistentvolumes",
  keep: ({ spec: { claimRef, nodeAffinity } }) => ({
    claim: claimRef && `${claimRef.namespace}/${claimRef.name}`,
    nodes: nodeAffinity?.required,
  }),
};
