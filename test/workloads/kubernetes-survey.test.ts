import { expect, test } from "vitest";
import { NODES } from "../../collector/workloads/kubernetes/kinds.ts";
import { amountOf, requestsOf } from "../../collector/workloads/kubernetes/requests.ts";
import { Starting } from "../../collector/workloads/kubernetes/starting.ts";
import { asking, HOSTNAME, node, pod, surveyOf } from "./kubernetes-objects.ts";

const marked = (key, value) => ({ annotations: { [`cluster-autoscaler.kubernetes.io/${key}`]: value } });
const hard = (rule) => ({ requiredDuringSchedulingIgnoredDuringExecution: rule });
const taint = (key, effect = "NoSchedule", value?) => ({ key, effect, value });
const GPU = "nvidia.com/gpu";

test("quantities are read in every notation", () => {
  const quantities = ["250m", "1.5Gi", "12e6", "1E", "1Ei", "1E3", "100n", "2k", ".5"];
  expect(quantities.map(amountOf)).toEqual([0.25, 1.5 * 2 ** 30, 12e6, 1e18, 2 ** 60, 1000, 1e-7, 2000, 0.5]);
  expect(() => amountOf("1K")).toThrow("not a Kubernetes quantity");
});

test("requests count init containers beside the sidecars before them, overhead, limits and host ports", () => {
  const sidecar = asking({ cpu: "1", memory: "100" }, { restartPolicy: "Always" });
  const spec = {
    initContainers: [asking({ cpu: "3" }), sidecar, asking({ cpu: "2500m", memory: "10" })],
    containers: [
      asking({ cpu: "1", memory: "50" }),
      { resources: { limits: { [GPU]: "2" } }, ports: [{ hostPort: 80 }, { containerPort: 9 }] },
    ],
    overhead: { cpu: "250m" },
  };
  expect(requestsOf(spec)).toEqual({ cpu: 3.75, memory: 150, pods: 1, [GPU]: 2, "port 80/TCP": 1 });
  expect(requestsOf({ ...spec, resources: { requests: { cpu: "8" } } }).cpu).toBe(8.25);
});

const scratch = {
  volumes: [
    { name: "a", emptyDir: {} },
    { name: "b", hostPath: {} },
  ],
};
test.each([
  [undefined, {}],
  ["unmanaged", { owner: "" }],
  [undefined, { owner: "", ...marked("safe-to-evict", "true") }],
  ["mark", marked("safe-to-evict", "false")],
  ["job", { owner: "Job" }],
  [undefined, { owner: "StatefulSet" }],
  [undefined, { owner: "ReplicationController" }],
  ["unmanaged", { owner: "Workflow" }],
  [undefined, { owner: "Workflow", ...marked("safe-to-evict", "true") }],
  ["local-data", { spec: scratch }],
  ["local-data", { spec: scratch, ...marked("safe-to-evict-local-volumes", "a") }],
  [undefined, { spec: scratch, ...marked("safe-to-evict-local-volumes", "a, b") }],
  [undefined, { spec: scratch, ...marked("safe-to-evict", "true") }],
  [undefined, { spec: { volumes: [{ name: "a", emptyDir: { medium: "Memory" } }] } }],
  [undefined, { owner: "", spec: { priority: -11 } }],
  ["unmanaged", { owner: "", spec: { priority: -10 } }],
  [undefined, { owner: "", deletionTimestamp: "1970-01-01T00:00:00Z" }],
])("the pin is %s for a pod with %j", (code, options) => {
  expect(surveyOf({ pods: [pod("p", "a", options)] }).a.work.map(({ pin }) => pin?.code)).toEqual([code]);
});

test("budgets, system pods and the node's annotation keep a node", () => {
  const budget = (namespace, disruptionsAllowed, selector = {}) => ({
    metadata: { name: "b", namespace },
    spec: { selector },
    status: { disruptionsAllowed },
  });
  const pinWith = (...budgets) =>
    surveyOf({ pods: [pod("p", "a", { labels: { app: "x" } })], budgets }).a.work[0].pin?.reason;
  expect(pinWith(budget("shop", 0, { matchLabels: { app: "x" } }))).toBe(
    "the budget shop/b allows no eviction of the pod shop/p",
  );
  expect(
    pinWith(budget("shop", 1), budget("other", 0), budget("shop", 0, { matchLabels: { app: "y" } })),
  ).toBeUndefined();
  expect(pinWith(budget("shop", 1), budget("shop", 1))).toContain("both cover");
  const pods = [pod("dns", "a", { namespace: "kube-system" })];
  expect(surveyOf({ pods }).a.pin.reason).toContain("kube-system/dns has no disruption budget");
  expect(surveyOf({ pods, budgets: [budget("kube-system", 1)] }).a.pin).toBeUndefined();
  expect(surveyOf({ nodes: [node("a", marked("scale-down-disabled", "true"))] }).a.pin.code).toBe("mark");
});

test.each(["control-plane", "master", "etcd"])("a node with the role %s stays on, though it has no work", (role) => {
  const { a } = surveyOf({ nodes: [node("a", { labels: { [`node-role.kubernetes.io/${role}`]: "" } })] });
  expect([a.work, a.pin]).toEqual([[], { code: "mark", reason: "it belongs to the cluster's control plane" }]);
});

test("a node that may yet start is room for a pod that waits, and none for a pod that runs", () => {
  const nodes = [
    node("a"),
    node("broken", { ready: false }),
    node("offline", { spec: { taints: [taint("node.kubernetes.io/network-unavailable")] } }),
    node("cordoned", { spec: { taints: [taint("node.kubernetes.io/unschedulable")] } }),
  ];
  const { a, waiting } = surveyOf({ nodes, pods: [pod("runs", "a"), pod("waits")] });
  expect([waiting[0].nodes.size, [...a.work[0].nodes]]).toEqual([4, ["a", "cordoned"]]);
});

test("a pod that has devices by a dynamic claim is taken to fit on no other node", () => {
  const pods = [pod("p", "a", { spec: { resourceClaims: [{ name: "gpu", resourceClaimName: "one" }] } })];
  expect(surveyOf({ nodes: [node("a"), node("b")], pods }).a.work[0].nodes.size).toBe(0);
});

test("mirror pods and DaemonSets come off the capacity once each, also before their pods exist", () => {
  const daemonSet = (uid, more?) => ({
    metadata: { uid },
    spec: { template: { spec: { containers: [asking({ cpu: "500m" })], ...more } } },
  });
  const daemonSets = [
    daemonSet("DaemonSet"),
    daemonSet("new"),
    daemonSet("elsewhere", { nodeSelector: { disk: "ssd" } }),
  ];
  const pods = [
    pod("logs", "a", { owner: "DaemonSet" }),
    pod("etcd", "a", { owner: "Node", annotations: { "kubernetes.io/config.mirror": "x" } }),
  ];
  const nodes = [node("a", { spec: { taints: [taint("node.kubernetes.io/unreachable")] } })];
  expect(surveyOf({ nodes, pods, daemonSets }).a).toMatchObject({ work: [], capacity: { cpu: 1.5, pods: 107 } });
});

test("only pods that the scheduler has given up on wait, the most important first", () => {
  const pods = [
    pod("usual"),
    pod("urgent", undefined, { spec: { priority: 5 } }),
    pod("later", undefined, marked("pod-scale-up-delay", "10m")),
    pod("garbled", undefined, marked("pod-scale-up-delay", "99999999999h")),
    pod("filler", undefined, { spec: { priority: -11 } }),
    pod("daemon", undefined, { owner: "DaemonSet" }),
    pod("preempting", undefined, { status: { nominatedNodeName: "a" } }),
    pod("gated", undefined, {
      status: { conditions: [{ type: "PodScheduled", status: "False", reason: "SchedulingGated" }] },
    }),
    pod("untried", undefined, { status: { conditions: [] } }),
  ];
  const waiting = (now) => surveyOf({ pods }, now).waiting.map(({ name }) => name.slice(5));
  expect(waiting(599_000)).toEqual(["urgent", "usual", "garbled"]);
  expect(waiting(600_000)).toContain("later");
});

const off = ["node.kubernetes.io/unreachable", "node.kubernetes.io/unschedulable", "own/starting"].map((key) =>
  taint(key),
);
const nodes = [
  node("a", { labels: { zone: "1", cores: "8" }, spec: { taints: [...off, taint("soft", "PreferNoSchedule")] } }),
  node("b", { labels: { zone: "1", cores: "64" } }),
  node("c", { labels: { zone: "2" } }),
  node("d", { labels: { zone: "2" }, spec: { taints: [taint("team", "NoExecute", "ml")] } }),
];
const terms = (...each) => ({ affinity: { nodeAffinity: hard({ nodeSelectorTerms: each }) } });
const where = (key, operator, ...values) => ({ matchExpressions: [{ key, operator, values }] });
const about = (app, topologyKey) => ({ topologyKey, labelSelector: { matchLabels: { app } } });
const shun = (...term) => ({ affinity: { podAntiAffinity: hard([about(...term)]) } });
const spread = {
  topologySpreadConstraints: [{ ...about("web", "zone"), maxSkew: 1, whenUnsatisfiable: "DoNotSchedule" }],
};

test.each([
  ["abc", {}],
  ["abcd", { tolerations: [{ operator: "Exists" }] }],
  ["abcd", { tolerations: [{ key: "team", value: "ml" }] }],
  [
    "abc",
    {
      tolerations: [
        { key: "team", value: "ml", effect: "NoSchedule" },
        { key: "team", value: "web" },
      ],
    },
  ],
  ["c", { nodeSelector: { zone: "2" } }],
  ["b", terms(where("cores", "Gt", "8"))],
  ["bc", terms(where("cores", "NotIn", "8"))],
  ["ac", terms(where("cores", "DoesNotExist"), where("cores", "Lt", "9"), {})],
  ["a", terms({ matchFields: [{ key: "metadata.name", operator: "In", values: ["a"] }] })],
  ["", terms(where("constructor", "Exists"))],
  ["b", { volumes: [{ name: "v", persistentVolumeClaim: { claimName: "data" } }] }],
  ["bc", shun("web", HOSTNAME)],
  ["c", shun("web", "zone")],
  ["ab", { affinity: { podAffinity: hard([about("web", "zone")]) } }],
  ["", { affinity: { podAffinity: hard([about("nobody", "zone")]) } }],
  ["c", spread],
])("a pod may go to [%s] with %j", (names, spec) => {
  const volumes = [
    {
      spec: {
        claimRef: { namespace: "shop", name: "data" },
        nodeAffinity: { required: { nodeSelectorTerms: [where(HOSTNAME, "In", "b")] } },
      },
    },
  ];
  const labels = { app: "web" };
  const pods = [
    pod("running", "a", { labels }),
    pod("foreign", "c", { labels, namespace: "other" }),
    pod("p", undefined, { labels, spec }),
  ];
  expect([...surveyOf({ nodes, pods, volumes }).waiting[0].nodes].join("")).toBe(names);
});

test("a pod does not repel itself, is repelled by others, and shares its set with its equals", () => {
  const web = (name, on, spec) => pod(name, on, { labels: { app: "web" }, spec });
  const zoned = surveyOf({
    nodes,
    pods: [web("1", "a", shun("web", "zone")), web("2", "c", shun("web", "zone")), web("3")],
  });
  expect([[...zoned.a.work[0].nodes], [...zoned.waiting[0].nodes]]).toEqual([["b"], []]);
  const { a, b } = surveyOf({ nodes, pods: ["a", "b"].map((on) => web(on, on, shun("web", HOSTNAME))) });
  expect(a.work[0]).toMatchObject({ nodes: new Set("c"), apart: expect.any(String) });
  expect(a.work[0].nodes).toBe(b.work[0].nodes);
});

test("a starting node keeps its GPUs and sheds its passing taints, until it has been on for five minutes", () => {
  const starting = new Starting([]);
  starting.expected(NODES.keep(node("a", { allocatable: { [GPU]: "0" }, capacity: { [GPU]: "2" } })), false, 0);
  const broken = NODES.keep(node("a", { spec: { taints: [taint("node.kubernetes.io/not-ready")] } }));
  expect(starting.expected(broken, true, 1000)).toMatchObject({ taints: [], allocatable: { [GPU]: 2 } });
  expect(starting.expected(broken, true, 301_000)).toMatchObject(broken);
});

test("a pod that is being resized counts by the most that it has or asks for, unless its node cannot give that", () => {
  const cpuOf = (wanted, conditions = [{ type: "PodResizeInProgress", status: "True" }]) => {
    const containers = [asking({ cpu: wanted }, { name: "app" }), asking({ cpu: "1" }, { name: "logs" })];
    const containerStatuses = [{ name: "app", allocatedResources: { cpu: "2" }, ...asking({ cpu: "3" }) }];
    const resized = { ...pod("p", "a", { spec: { containers } }), status: { containerStatuses, conditions } };
    return surveyOf({ pods: [resized] }).a.work[0].requests.cpu;
  };
  const infeasible = [{ type: "PodResizePending", status: "True", reason: "Infeasible" }];
  expect([cpuOf("1"), cpuOf("5"), cpuOf("500", infeasible)]).toEqual([4, 6, 4]);
});

test("a toleration can compare numbers", () => {
  const graded = ["900", "950", "990", "high"].map((value) =>
    node(value, { spec: { taints: [taint("sla", "NoSchedule", value)] } }),
  );
  const placesOf = (operator) => {
    const pods = [pod("p", undefined, { spec: { tolerations: [{ key: "sla", operator, value: "950" }] } })];
    return [...surveyOf({ nodes: graded, pods }).waiting[0].nodes];
  };
  expect([placesOf("Gt"), placesOf("Lt")]).toEqual([["990"], ["900"]]);
});

test("a spread counts no pod on a node that the pod's selector rules out", () => {
  const labels = { app: "web" };
  const zoned = [
    ["a", "1", "ssd"],
    ["b", "2", "ssd"],
    ["c", "2", "hdd"],
  ].map(([name, zone, disk]) => node(name, { labels: { zone, disk } }));
  const placesOf = (nodeAffinityPolicy?) => {
    const topologySpreadConstraints = [{ ...spread.topologySpreadConstraints[0], nodeAffinityPolicy }];
    const waits = pod("p", undefined, { labels, spec: { nodeSelector: { disk: "ssd" }, topologySpreadConstraints } });
    const pods = [pod("one", "a", { labels }), pod("two", "c", { labels }), pod("three", "c", { labels }), waits];
    return [...surveyOf({ nodes: zoned, pods }).waiting[0].nodes];
  };
  expect([placesOf(), placesOf("Ignore")]).toEqual([["b"], ["a"]]);
});

test.each([
  [2, [{ ...about("db", "zone"), namespaceSelector: {} }]],
  [0, [{ ...about("db", "zone"), namespaceSelector: { matchLabels: { team: "ml" } } }]],
  [0, [about("db", "zone"), about("cache", "zone")]],
])("a running pod is taken to fit on %i nodes with the affinity %j", (count, near) => {
  const pods = [
    pod("p", "a", { spec: { affinity: { podAffinity: hard(near) } } }),
    ...["db", "cache"].map((app) => pod(app, "b", { labels: { app } })),
  ];
  const zoned = ["a", "b"].map((name) => node(name, { labels: { zone: "1" } }));
  expect(surveyOf({ nodes: zoned, pods }).a.work[0].nodes.size).toBe(count);
});
