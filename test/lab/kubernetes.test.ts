import { readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { UNNEEDED } from "../../collector/pools/moves.ts";
import { NODES } from "../../collector/workloads/kubernetes/kinds.ts";
import { kubernetes } from "../../collector/workloads/kubernetes/kubernetes.ts";
import { Fleet } from "./fleet.ts";
import { labFile } from "./holder.ts";
import { runKubelets } from "./kubelets.ts";
import { KubernetesCluster } from "./kubernetes-cluster.ts";
import { Lab } from "./lab.ts";
import { PowerFixtures } from "./power-fixtures.ts";
import { until } from "./wait.ts";

// Both nodes have 4 cores, and only gpu has a GPU. The collector has the shipped role and no other right,
// and logs in by a client certificate.

const GPU = "nvidia.com/gpu";
const STAYS = "cluster-autoscaler.kubernetes.io/scale-down-disabled";
const NODE = "/api/v1/nodes/gpu";
const SWITCHING = { timeout: 120_000 };
let lab, cluster, fleet, head, plain, gpu, token, stopKubelets;

const podSpec = (cpu, more) => ({
  containers: [{ name: "main", image: "none", resources: { requests: { cpu } } }],
  ...more,
});
const controller = (kind, name, spec, more) =>
  cluster.create({
    apiVersion: "apps/v1",
    kind,
    metadata: { name },
    spec: {
      selector: { matchLabels: { app: name } },
      template: { metadata: { labels: { app: name } }, spec },
      ...more,
    },
  });
const places = (app) => async () =>
  (await cluster.get(`/api/v1/pods`)).items
    .filter(({ metadata }) => metadata.labels?.app === app)
    .map(({ spec, status }) => `${spec.nodeName} ${status.phase}`)
    .sort();
const whyOn = (host) => async () => (await fleet.api("/power"))[0].nodes.find(({ name }) => name === host.name).reason;
const isCordoned = async () => (await cluster.get(NODE)).spec.unschedulable ?? false;
const setBudget = (minAvailable) =>
  cluster.patch("/apis/policy/v1/namespaces/default/poddisruptionbudgets/web", { spec: { minAvailable } });

beforeAll(async () => {
  lab = await Lab.start();
  [head, plain, gpu] = await lab.addHosts(["head", "plain", "gpu"]);
  const power = await PowerFixtures.start(lab, head);
  [cluster] = await Promise.all([KubernetesCluster.start(lab, head), power.equip([plain, gpu])]);
  for (const document of parseAllDocuments(readFileSync(labFile("../../examples/kubernetes/rbac.yaml"), "utf8"))) {
    await cluster.create(document.toJS());
  }
  for (const { name } of [plain, gpu]) {
    const capacity = { cpu: "4", memory: "8Gi", pods: "110", ...(name === "gpu" && { [GPU]: "1" }) };
    const metadata = {
      name,
      labels: { "kubernetes.io/hostname": name },
      annotations: { [STAYS]: String(name === "gpu") },
    };
    await cluster.create({ apiVersion: "v1", kind: "Node", metadata, status: { capacity } });
  }
  stopKubelets = runKubelets(cluster, [plain, gpu]);
  await controller(
    "DaemonSet",
    "logs",
    podSpec("500m", { volumes: [{ name: "logs", hostPath: { path: "/var/log" } }] }),
  );
  const secret = "/api/v1/namespaces/kube-system/secrets/wakeherd";
  token = atob(await until("the token is made", async () => (await cluster.get(secret)).data?.token));
  await head.write("/etc/wakeherd/kubeconfig", cluster.kubeconfig);
  await controller("ReplicaSet", "base", podSpec("2", { nodeSelector: { "kubernetes.io/hostname": "plain" } }));
  await until(
    "the pods run",
    async () => [...(await places("base")()), ...(await places("logs")())].join().match(/Running/g)?.length === 3,
  );
  const workloads = { type: "kubernetes", kubeconfig: "kubeconfig" };
  fleet = await Fleet.start(head, {
    config: {
      power: power.config,
      nodes: { "plain,gpu": { wakeOnLan: true, bootTime: "10s" } },
      pools: { cluster: { nodes: "plain,gpu", idleAfter: "1s", shortestSleep: "1s", workloads } },
    },
  });
  await fleet.join([plain, gpu], { config: { probes: ["load"] } });
});
afterAll(async () => {
  try {
    await stopKubelets?.();
  } finally {
    await lab?.end();
  }
});

test("a node with only a DaemonSet's pod goes off, and is woken for a pod that fits it and not for one that does not", async () => {
  await expect.poll(whyOn(gpu)).toContain("scale-down-disabled");
  await cluster.patch(NODE, { metadata: { annotations: { [STAYS]: null } } });
  await expect
    .poll(() => fleet.api("/nodes"), SWITCHING)
    .toContainEqual(expect.objectContaining({ name: "gpu", state: "off" }));
  expect(NODES.keep(await cluster.get(NODE))).toMatchObject({ state: "disabled", note: UNNEEDED.reason });
  await expect.poll(async () => JSON.stringify((await cluster.get(NODE)).spec.taints)).toContain("unreachable");

  // Its init container would fit 4 cores, but not beside the DaemonSet's pod.
  await controller(
    "ReplicaSet",
    "huge",
    podSpec("1", { initContainers: [{ ...podSpec("3600m").containers[0], name: "first" }] }),
  );
  await expect.poll(async () => (await fleet.api("/power"))[0].waiting).toBe(1);
  expect(await whyOn(gpu)()).not.toContain("huge");

  const containers = [{ name: "main", image: "none", resources: { limits: { [GPU]: "1" } } }];
  await cluster.create({
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name: "train", labels: { app: "train" } },
    spec: { containers },
  });
  await expect.poll(places("train"), SWITCHING).toEqual(["gpu Running"]);
  const wakes = (await fleet.api("/actions")).filter(({ action }) => action === "wake");
  expect(wakes).toMatchObject([{ node: "gpu", why: "default/train is waiting, and fits on it" }]);
  await expect.poll(whyOn(gpu)).toContain("default/train has no controller");
});

test("a budget refuses a drain's eviction until it allows one, and an unmanaged pod is never evicted", async () => {
  const spec = { minAvailable: 1, selector: { matchLabels: { app: "web" } } };
  await cluster.create({ apiVersion: "policy/v1", kind: "PodDisruptionBudget", metadata: { name: "web" }, spec });
  await cluster.patch("/api/v1/nodes/plain", { spec: { taints: [{ key: "full", effect: "NoSchedule" }] } });
  await controller("ReplicaSet", "web", podSpec("100m"));
  await expect.poll(places("web")).toEqual(["gpu Running"]);
  await cluster.patch("/api/v1/nodes/plain", { spec: { taints: null } });

  await fleet.cli("drain", "gpu", "--no-wait", "--reason", "disk swap");
  const waits = async () => JSON.stringify(await fleet.api("/cordons"));
  await expect
    .poll(waits)
    .toMatch(/eviction of default\/web-\w+ is refused: The disruption budget web needs 1 healthy pods/);
  expect((await cluster.get(NODE)).metadata.annotations["wakeherd/cordon"]).toContain("disk swap");
  expect([await places("web")(), await places("train")()]).toEqual([["gpu Running"], ["gpu Running"]]);
  await setBudget(0);
  await expect.poll(places("web")).toEqual(["plain Running"]);
  await expect.poll(waits).toContain("default/train has no controller");
  await fleet.cli("uncordon", "gpu");
  expect(await isCordoned()).toBe(false);
});

test("somebody else's cordon is never undone, even under Wakeherd's old note", async () => {
  await cluster.patch(NODE, { metadata: { annotations: { "wakeherd/cordon": "old" } }, spec: { unschedulable: true } });
  await expect.poll(whyOn(gpu)).toContain("an administrator has disabled it");
  const stop = new AbortController();
  const access = { server: new URL(cluster.url), tls: () => ({ ca: cluster.ca }), token: () => token };
  const manager = kubernetes({ access, startupTaints: [] });
  manager.connect({ lookAgain() {}, nodes: () => [] }, stop.signal);
  await manager.cordon("gpu", "mine", stop.signal);
  await manager.uncordon("gpu", stop.signal);
  stop.abort();
  expect((await cluster.get(NODE)).metadata.annotations["wakeherd/cordon"]).toBe("old");
  expect(await isCordoned()).toBe(true);
  await cluster.patch(NODE, { spec: { unschedulable: null } });
});

test("the pool evicts what fits elsewhere, once no budget holds it, and then switches the node off", async () => {
  await setBudget(2);
  await cluster.patch("/api/v1/nodes/plain", { spec: { taints: [{ key: "full", effect: "NoSchedule" }] } });
  await cluster.patch("/apis/apps/v1/namespaces/default/replicasets/web", { spec: { replicas: 2 } });
  await expect.poll(places("web")).toEqual(["gpu Running", "plain Running"]);
  await cluster.patch("/api/v1/nodes/plain", { spec: { taints: null } });
  await cluster.remove("train");
  await expect.poll(whyOn(gpu)).toContain("the budget default/web allows no eviction");
  await setBudget(1);
  await expect.poll(() => gpu.on, SWITCHING).toBe(false);
  await expect.poll(places("web")).toEqual(["plain Running", "plain Running"]);
  expect(await fleet.states(plain)).not.toContain("off");
});
