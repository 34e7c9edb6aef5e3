import { expect, test } from "vitest";
import { fleetNode } from "../support/core.ts";
import { startServer } from "./server.ts";
import { latencies, watch } from "./watcher.ts";

const FACT = "check.latencySeconds";

async function startFleet(size) {
  const server = await startServer();
  for (let id = 1; id <= size; id++) server.fleet.add(fleetNode(id));
  const report = (id, values, ageMs = 0) =>
    server.fleet.receive(server.fleet.get(id), [latencies(values)], Date.now(), performance.now() - ageMs);
  const fire = (node, level) => server.alerts.raise({ key: `${node}`, rule: "r", node, level, message: level });
  return { ...server, report, fire };
}

const names = (viewer) => viewer.list("fleet")?.map((row) => row.name);

test("what needs attention comes first, with its reason, and the rest in natural order", async () => {
  const server = await startFleet(11);
  const { fleet } = server;
  const viewer = await watch(server, { fleet: {} });
  await expect.poll(() => names(viewer)?.slice(-3)).toEqual(["n9", "n10", "n11"]);
  fleet.setState(fleet.get(1), "off", "idle");
  fleet.setState(fleet.get(9), "down", "no answer");
  fleet.update(fleet.get(4), { health: [{ probe: "disks", status: "error", detail: "hangs" }] });
  server.fire(5, "warn");
  server.fire(6, "alarm");
  server.fire(7, "monitor");
  fleet.remove(fleet.get(10));
  fleet.update(fleet.get(11), { name: "head" });
  await expect
    .poll(() => viewer.list("fleet").map((row) => `${row.name} ${row.note}`.trim()))
    .toEqual(["n9 no answer", "n6 alarm", "n5 warn", "n4 disks: hangs", "head", "n2", "n3", "n7", "n8", "n1 idle"]);
  expect(viewer.all("summary").at(-1)).toMatchObject({ nodes: { up: 8, down: 1, off: 1 }, alerts: 2 });
});

test("of 10,000 nodes only the window is sent, and then only the rows that change", async () => {
  const server = await startFleet(10_000);
  const viewer = await watch(server, { fleet: { offset: 5000, limit: 3, facts: [FACT] } });
  await expect.poll(() => names(viewer)).toEqual(["n5001", "n5002", "n5003"]);
  for (const id of [1, 5002, 9000]) server.report(id, { a: 1, b: 3, c: NaN });
  await expect.poll(() => viewer.all("fleet").length).toBe(2);
  const [, change] = viewer.all("fleet");
  expect([change.total, change.keys, Object.keys(change.rows)]).toEqual([10_000, undefined, ["5002"]]);
  expect(change.rows[5002].facts).toEqual({ [FACT]: { params: { name: "b" }, value: 3 } });
});

test("a reading that goes stale becomes missing, and sorts last in both directions", async () => {
  const server = await startFleet(3);
  for (const id of [1, 2, 3]) server.report(id, { a: id });
  const viewer = await watch(server, { fleet: { sort: FACT, facts: [FACT] } });
  await expect.poll(() => names(viewer)).toEqual(["n1", "n2", "n3"]);
  server.fleet.get(2).latest.get("checks").arrivedAt -= 600_000;
  await expect.poll(() => viewer.list("fleet").map((row) => row.facts[FACT]?.value)).toEqual([1, 3, undefined]);
  viewer.subscribe({ fleet: { sort: FACT, descending: true } });
  await expect.poll(() => names(viewer)).toEqual(["n3", "n1", "n2"]);
});

test("search takes words, labels, addresses and host ranges", async () => {
  const server = await startFleet(12);
  server.fleet.update(server.fleet.get(3), { labels: { Room: "B12" }, addresses: ["10.1.2.3"], domain: "annex" });
  const viewer = await watch(server, {});
  for (const [search, found] of [
    ["room=b12", ["n3"]],
    ["N1 lab", ["n1", "n10", "n11", "n12"]],
    ["10.1.2.", ["n3"]],
    ["n[2-4] lab", ["n2", "n4"]],
    ["n[2-", []],
  ]) {
    viewer.subscribe({ fleet: { search } });
    await expect.poll(() => names(viewer), { message: search }).toEqual(found);
  }
});

test("a node's viewer gets its fresh readings at once, then every sample, and hears when it is gone", async () => {
  const server = await startFleet(2);
  server.report(1, { a: 1 });
  server.report(2, { a: 9 }, 600_000);
  const viewer = await watch(server, { node: { name: "n1", facts: [FACT] } });
  const stale = await watch(server, { node: { name: "n2", facts: [FACT] } });
  await expect.poll(() => viewer.all("node")[0]?.node.name).toBe("n1");
  server.report(1, { a: 2 });
  server.report(1, { a: NaN });
  server.fleet.remove(server.fleet.get(1));
  await expect.poll(() => viewer.all("node").at(-1).node).toBeNull();
  expect(viewer.all("readings").map(({ facts }) => facts[FACT][0].value)).toEqual([1, 2, null]);
  expect([stale.all("node").length, stale.all("readings")]).toEqual([1, []]);
});

test("alerts, proposals, actions and events follow the collector", async () => {
  const server = await startFleet(2);
  const proposal = { id: "1", time: "2026-01-01T00:00:00Z", node: "n1", outcome: "proposed" };
  server.actions.journal.push(proposal);
  server.events.record({ kind: "state", node: 1, message: "before" });
  server.fire(2, "warn");
  const ofNode = { node: "n1" };
  const viewer = await watch(server, { alerts: ofNode, proposals: {}, actions: ofNode, events: ofNode });
  await expect.poll(() => viewer.list("proposals")).toEqual([proposal]);

  server.fire(1, "alarm");
  server.actions.emit("change", Object.assign(proposal, { outcome: "pending" }));
  server.events.record({ kind: "state", node: 2, message: "another node's" });
  server.events.record({ kind: "state", node: 1, message: "after" });
  await expect.poll(() => viewer.list("events")?.map(({ message }) => message)).toEqual(["after", "before"]);
  expect(viewer.list("alerts")).toMatchObject([{ node: "n1", level: "alarm" }]);
  expect([viewer.list("proposals"), viewer.list("actions")[0].outcome]).toEqual([[], "pending"]);
  server.alerts.end("1", "resolved");
  await expect.poll(() => viewer.list("alerts")).toEqual([]);
});

test("nothing listens to samples while nobody watches", async () => {
  const server = await startFleet(1);
  expect(server.fleet.listenerCount("samples")).toBe(0);
  const viewers = [await watch(server, { fleet: {} }), await watch(server, { node: { name: "n1" } })];
  expect(server.fleet.listenerCount("samples")).toBe(1);
  for (const { socket } of viewers) socket.close();
  await expect.poll(() => server.fleet.listenerCount("samples")).toBe(0);
});
