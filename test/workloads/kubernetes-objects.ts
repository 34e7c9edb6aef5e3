import { BUDGETS, DAEMON_SETS, NODES, PODS, VOLUMES } from "../../collector/workloads/kubernetes/kinds.ts";
import { Starting } from "../../collector/workloads/kubernetes/starting.ts";
import { Reading } from "../../collector/workloads/kubernetes/survey.ts";

export const HOSTNAME = "kubernetes.io/hostname";
export const asking = (requests, more) => ({ resources: { requests }, ...more });

export function node(name, { labels, annotations, spec, allocatable, capacity, ready = true } = {}) {
  return {
    metadata: { name, resourceVersion: "1", labels: { [HOSTNAME]: name, ...labels }, annotations },
    spec,
    status: {
      allocatable: { cpu: "4", memory: "8Gi", pods: "110", ...allocatable },
      capacity,
      conditions: [{ type: "Ready", status: ready ? "True" : "Unknown" }],
    },
  };
}

/** Without a node, it is one that the scheduler has found no room for. */
export function pod(name, nodeName, { owner = "ReplicaSet", spec, status, ...metadata } = {}) {
  const ownerReferences = owner ? [{ kind: owner, uid: owner, controller: true }] : [];
  const creationTimestamp = "1970-01-01T00:00:00Z";
  return {
    metadata: {
      name,
      namespace: "shop",
      uid: name,
      resourceVersion: "1",
      creationTimestamp,
      ownerReferences,
      ...metadata,
    },
    spec: { nodeName, containers: [asking({ cpu: "1" })], ...spec },
    status: nodeName
      ? {}
      : { conditions: [{ type: "PodScheduled", status: "False", reason: "Unschedulable" }], ...status },
  };
}

/** Every node is in the pool, and off. */
export function surveyOf({ nodes = [node("a")], pods = [], daemonSets = [], budgets = [], volumes = [] }, now = 0) {
  const cluster = {
    nodes: nodes.map((raw) => NODES.keep(raw)),
    pods: pods.map((raw) => PODS.keep(raw)),
    daemonSets: daemonSets.map((raw) => DAEMON_SETS.keep(raw)),
    budgets: budgets.map((raw) => BUDGETS.keep(raw)),
    volumes: volumes.map((raw) => VOLUMES.keep(raw)),
  };
  const pooled = new Map(
    cluster.nodes.map((each) => [each.name, new Starting(["own/starting"]).expected(each, false, 0)]),
  );
  const reading = new Reading(cluster, pooled);
  const standings = [...pooled].map(([name, each]) => [name, reading.standing(each, () => true)]);
  return { ...Object.fromEntries(standings), waiting: reading.waiting(now) };
}
