import { hash } from "node:crypto";
import { parseDuration } from "../../../shared/duration.ts";
import type { Pin, Resources } from "../workload.ts";
import type { SizedSpec } from "./requests.ts";
import { heldBy, type SizedStatus } from "./resizing.ts";
import type { Labels, LabelSelector, NodeSelector, Toleration } from "./selectors.ts";

export const AUTOSCALER = "cluster-autoscaler.kubernetes.io/";
/** Pods of a lower priority only fill spare room. */
const LEAST_PRIORITY = -10;
/** These replace a pod that is evicted. Another controller's may be a step of a workflow, or a virtual machine. */
const REPLACING_KINDS = new Set(["ReplicaSet", "ReplicationController", "StatefulSet"]);

interface RawTerm {
  topologyKey: string;
  labelSelector?: LabelSelector;
  namespaces?: string[];
  namespaceSelector?: LabelSelector;
}

interface Hard<Rule> {
  requiredDuringSchedulingIgnoredDuringExecution?: Rule;
}

export interface PodSpec extends SizedSpec {
  nodeName?: string;
  priority?: number;
  nodeSelector?: Labels;
  affinity?: { nodeAffinity?: Hard<NodeSelector>; podAffinity?: Hard<RawTerm[]>; podAntiAffinity?: Hard<RawTerm[]> };
  tolerations?: Toleration[];
  resourceClaims?: object[];
  topologySpreadConstraints?: (RawTerm & { whenUnsatisfiable: string; matchLabelKeys?: string[] } & Spread)[];
  volumes?: {
    name: string;
    hostPath?: object;
    emptyDir?: { medium?: string };
    persistentVolumeClaim?: { claimName: string };
    ephemeral?: object;
  }[];
}

export interface RawPod {
  metadata: {
    name: string;
    namespace: string;
    uid: string;
    resourceVersion: string;
    creationTimestamp: string;
    deletionTimestamp?: string;
    labels?: Labels;
    annotations?: Labels;
    ownerReferences?: { kind: string; uid: string; controller?: boolean }[];
  };
  spec: PodSpec;
  status?: SizedStatus & { nominatedNodeName?: string };
}

/** What a pod asks of a node's own labels and taints. Equal wishes have the same `key`. */
export interface NodeWishes {
  key: string;
  labels: Labels | undefined;
  affinity: NodeSelector | undefined;
  tolerations: readonly Toleration[];
}

interface Spread {
  maxSkew: number;
  minDomains?: number;
  nodeAffinityPolicy?: string;
  nodeTaintsPolicy?: string;
}

/** A hard rule about the other pods in a node's domain, which is all nodes that share its value of `topologyKey`. */
export interface Term {
  key: string;
  rule: "near" | "apart" | Spread;
  topologyKey: string;
  selector: LabelSelector | undefined;
  /** Nothing for all. */
  namespaces: readonly string[] | undefined;
}

export interface Pod {
  /** With its namespace. */
  name: string;
  namespace: string;
  uid: string;
  labels: Labels;
  node: string | undefined;
  /** The uid of its controller. */
  owner: string | undefined;
  /** It belongs to its node, as a DaemonSet's or a mirror pod does. */
  isResident: boolean;
  /** A DaemonSet's pod that asks to be evicted before its node goes. */
  wantsEviction: boolean;
  isEnding: boolean;
  isFiller: boolean;
  /** Its annotation allows an eviction. */
  isSafe: boolean;
  /** Unix ms from which it may have a node woken, if the scheduler has found no room for it. */
  waitsFrom: number | undefined;
  priority: number;
  requests: Resources;
  wishes: NodeWishes;
  terms: readonly Term[];
  /** Its volume claims, with their namespace. */
  claims: readonly string[];
  /** Only the scheduler knows which nodes can meet its dynamic resource claims or its affinity. */
  isBeyondTelling: boolean;
  pin: Pin | undefined;
}

function keyed<Value extends object>(value: Value): Value & { key: string } {
  return { ...value, key: hash("sha1", JSON.stringify(value), "base64") };
}

export function wishesOf({ nodeSelector, affinity, tolerations = [] }: PodSpec): NodeWishes {
  const required = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  return keyed({ labels: nodeSelector, affinity: required, tolerations });
}

function termsOf({ metadata: { namespace, labels = {} }, spec }: RawPod): Term[] {
  const terms: Term[] = [];
  for (const [rule, hard] of [
    ["near", spec.affinity?.podAffinity],
    ["apart", spec.affinity?.podAntiAffinity],
  ] as const) {
    for (const { topologyKey, labelSelector, ...where } of hard?.requiredDuringSchedulingIgnoredDuringExecution ?? []) {
      const namespaces = where.namespaceSelector ? undefined : (where.namespaces ?? [namespace]);
      terms.push(keyed({ rule, topologyKey, selector: labelSelector, namespaces }));
    }
  }
  for (const { topologyKey, labelSelector, matchLabelKeys = [], ...rule } of spec.topologySpreadConstraints ?? []) {
    if (rule.whenUnsatisfiable !== "DoNotSchedule") continue;
    const own = Object.fromEntries(Object.entries(labels).filter(([key]) => matchLabelKeys.includes(key)));
    const selector = labelSelector && { ...labelSelector, matchLabels: { ...labelSelector.matchLabels, ...own } };
    terms.push(keyed({ rule, topologyKey, selector, namespaces: [namespace] }));
  }
  return terms;
}

/** Namespaces' labels are not mirrored, and the scheduler counts only a pod that matches all of the terms at once. */
function hasUnknownNeighbours({ affinity }: PodSpec): boolean {
  const terms = affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
  const whom = terms.map((term) => JSON.stringify([term.labelSelector, term.namespaces, term.namespaceSelector]));
  return (
    new Set(whom).size > 1 || terms.some(({ namespaceSelector = {} }) => Object.keys(namespaceSelector).length > 0)
  );
}

/** What the pod itself says against an eviction. */
function pinOf({ metadata, spec }: RawPod, ownerKind: string | undefined, isFiller: boolean): Pin | undefined {
  const pod = `the pod ${metadata.namespace}/${metadata.name}`;
  const safe = metadata.annotations?.[`${AUTOSCALER}safe-to-evict`];
  if (safe === "false") return { code: "mark", reason: `${pod} is marked as not safe to evict` };
  if (safe === "true" || isFiller) return undefined;
  if (ownerKind === undefined) return { code: "unmanaged", reason: `${pod} has no controller to start it again` };
  if (ownerKind === "Job") return { code: "job", reason: `${pod} runs a job` };
  if (!REPLACING_KINDS.has(ownerKind)) {
    return { code: "unmanaged", reason: `${pod} belongs to a ${ownerKind}, which may not start it again` };
  }
  const spared = metadata.annotations?.[`${AUTOSCALER}safe-to-evict-local-volumes`]
    ?.split(",")
    .map((name) => name.trim());
  const local = spec.volumes?.find(
    ({ name, hostPath, emptyDir }) =>
      (hostPath || (emptyDir && emptyDir.medium !== "Memory")) && !spared?.includes(name),
  );
  return local && { code: "local-data", reason: `${pod} keeps data in the local volume ${local.name}` };
}

function waitsFrom({ metadata, spec, status }: RawPod): number | undefined {
  const scheduled = status?.conditions?.find(({ type }) => type === "PodScheduled");
  // A nominated pod only waits for those that it has preempted to end.
  if (
    spec.nodeName ||
    status?.nominatedNodeName ||
    scheduled?.status !== "False" ||
    scheduled.reason !== "Unschedulable"
  ) {
    return undefined;
  }
  const delay = metadata.annotations?.[`${AUTOSCALER}pod-scale-up-delay`] ?? "";
  // Any pod's author writes it, so one that cannot be read must not fail the survey.
  const isDelayed = /^(\d{1,4}(\.\d+)?(h|m)|\d{1,8}(\.\d+)?m?s){1,4}$/.test(delay);
  return isDelayed ? Date.parse(metadata.creationTimestamp) + parseDuration(delay) : 0;
}

export function podOf(raw: RawPod): Pod {
  const { metadata, spec } = raw;
  const { namespace, labels = {}, annotations = {} } = metadata;
  const owner = metadata.ownerReferences?.find(({ controller }) => controller);
  const priority = spec.priority ?? 0;
  const isFiller = priority < LEAST_PRIORITY;
  const isDaemon = owner?.kind === "DaemonSet" || annotations[`${AUTOSCALER}daemonset-pod`] === "true";
  const isResident = isDaemon || annotations["kubernetes.io/config.mirror"] !== undefined;
  const claims = (spec.volumes ?? []).flatMap(
    ({ name, persistentVolumeClaim, ephemeral }) =>
      persistentVolumeClaim?.claimName ?? (ephemeral ? `${metadata.name}-${name}` : []),
  );
  return {
    name: `${namespace}/${metadata.name}`,
    namespace,
    uid: metadata.uid,
    labels,
    node: spec.nodeName,
    owner: owner?.uid,
    isResident,
    wantsEviction: isDaemon && annotations[`${AUTOSCALER}enable-ds-eviction`] === "true",
    isEnding: metadata.deletionTimestamp !== undefined,
    isFiller,
    isSafe: annotations[`${AUTOSCALER}safe-to-evict`] === "true",
    waitsFrom: waitsFrom(raw),
    priority,
    requests: heldBy(spec, raw.status),
    wishes: wishesOf(spec),
    terms: termsOf(raw),
    claims: claims.map((claim) => `${namespace}/${claim}`),
    isBeyondTelling: Boolean(spec.resourceClaims?.length) || hasUnknownNeighbours(spec),
    pin: isResident ? undefined : pinOf(raw, owner?.kind, isFiller),
  };
}
