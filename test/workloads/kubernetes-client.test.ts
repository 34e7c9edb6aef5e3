import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { readKubeconfig } from "../../collector/workloads/kubernetes/kubeconfig.ts";
import { workloadManager } from "../../collector/workloads/list.ts";
import { node, pod } from "./kubernetes-objects.ts";

const folder = mkdtempSync(join(tmpdir(), "wakeherd-kubernetes-"));
afterAll(() => rmSync(folder, { recursive: true }));
const save = (name, text) => (writeFileSync(join(folder, name), text), join(folder, name));
const kubeconfig = (user, cluster = "server: https://k8s.example:6443") =>
  `current-context: one\ncontexts: [{name: one, context: {cluster: c, user: u}}]\nclusters:\n- name: c\n  cluster: {${cluster}}\nusers:\n- name: u\n  user: {${user}}\n`;

test("a kubeconfig may come from Windows, and its token file is read afresh", () => {
  save("rotated", "first\n");
  const access = readKubeconfig(
    save("config", `\uFEFF${kubeconfig("tokenFile: rotated").replaceAll("\n", "\r\n")}`),
    undefined,
  );
  expect([access.server.host, access.token()]).toEqual(["k8s.example:6443", "first"]);
  save("rotated", "second");
  expect(access.token()).toBe("second");
  expect(JSON.stringify(access)).not.toContain("second");
});

test.each([
  [/logs in by "exec"/, kubeconfig("exec: {command: aws}")],
  [/must be a URL that starts with https/, kubeconfig("token: s3cret", "server: http://k8s.example")],
  [/skips the check/, kubeconfig("token: s3cret", "server: https://a, insecure-skip-tls-verify: true")],
  [/config:8 is not valid YAML \(duplicate key\)/, kubeconfig("token: s3cret, token: s3cret")],
  [/cannot be used/, kubeconfig("client-certificate-data: s3cret, client-key-data: s3cret")],
  [/not a kubeconfig at the top/, "s3cret"],
  [/has no context "onne".*one/, kubeconfig("token: s3cret").replace("one", "onne")],
])("a kubeconfig is refused without quoting a secret: %s", (message, text) => {
  const read = () => readKubeconfig(save("config", text), undefined);
  expect(read).toThrow(message);
  expect(read).not.toThrow("s3cret");
});

/** For the faults that a real server does not make on request. Its watches tell only what a test writes to them. */
async function serve(lists) {
  const world = { lists, watches: new Map(), evicted: [], status: 200 };
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url, "http://localhost");
    const [last, beforeLast] = pathname.split("/").reverse();
    const send = (value) => response.writeHead(world.status).end(JSON.stringify(value));
    if (world.status !== 200) return send({ message: "pods is forbidden" });
    if (searchParams.has("watch")) return world.watches.set(last, response);
    if (last === "eviction")
      return void json(request).then(({ deleteOptions }) => send(world.evicted.push(deleteOptions.preconditions.uid)));
    if (beforeLast === "nodes") return send(lists.nodes[0]);
    const [all, from] = [lists[last] ?? [], Number(searchParams.get("continue"))];
    return send({
      items: all.slice(from, from + 1),
      metadata: { resourceVersion: "1", continue: from + 1 < all.length ? `${from + 1}` : "" },
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stop = new AbortController();
  onTestFinished(() => {
    stop.abort();
    server.close().closeAllConnections();
  });
  const settings = {
    type: "kubernetes",
    server: `http://127.0.0.1:${server.address().port}`,
    token: { file: save("token", "t") },
  };
  const manager = workloadManager(folder).parse(settings);
  manager.connect({ lookAgain() {}, nodes: () => [] }, stop.signal);
  const work = async () =>
    (await manager.survey(["a"], stop.signal)).nodes.get("a").work.map(({ name }) => name.slice(5));
  await expect.poll(() => world.watches.size).toBe(5);
  return Object.assign(world, { work, drain: () => manager.drain("a", stop.signal) });
}

test("all pages are read, a watch is followed and listed anew when it expires, and a lasting fault fails the survey", async () => {
  const cluster = await serve({
    nodes: [node("a.example.org")],
    pods: ["p", "q"].map((name) => pod(name, "a.example.org")),
  });
  expect(await cluster.work()).toEqual(["p", "q"]);
  const event = `${JSON.stringify({ type: "DELETED", object: pod("p", "a") })}\n`;
  for (const part of [event.slice(0, 20), event.slice(20)]) cluster.watches.get("pods").write(part);
  await expect.poll(cluster.work).toEqual(["q"]);
  cluster.watches.get("pods").end(`${JSON.stringify({ type: "ERROR", object: { code: 410 } })}\n`);
  await expect.poll(cluster.work).toEqual(["p", "q"]);
  cluster.status = 403;
  await expect
    .poll(() => (cluster.watches.get("pods").destroy(), cluster.work().catch(String)))
    .toContain("403 pods is forbidden; see the role");
});

test("a cordoned node is not called empty on the word of a watch that lags", async () => {
  const cluster = await serve({ nodes: [node("a", { spec: { unschedulable: true } })], pods: [] });
  expect(await cluster.work()).toEqual([]);
  cluster.lists.pods.push(pod("late", "a"));
  expect(await cluster.work()).toEqual(["late"]);
});

test("a DaemonSet's pod is evicted only if it asks, after the others, and its successor stays", async () => {
  const asks = { owner: "DaemonSet", annotations: { "cluster-autoscaler.kubernetes.io/enable-ds-eviction": "true" } };
  const [plain, asking] = [pod("plain", "a", { owner: "DaemonSet" }), pod("asking", "a", asks)];
  const cluster = await serve({ nodes: [node("a", { spec: { unschedulable: true } })], pods: [] });
  for (const pods of [
    [plain, asking, pod("web", "a")],
    [plain, asking],
    [plain, pod("successor", "a", asks)],
  ]) {
    cluster.lists.pods = pods;
    await cluster.drain();
  }
  expect(cluster.evicted).toEqual(["web", "asking"]);
});
