import { expect, test } from "vitest";
import { fleetNode } from "../support/core.ts";
import { startServer } from "./server.ts";
import { latencies, watch } from "./watcher.ts";

const FACT = "check.latencySeconds";

async function startFleet(nodes) {
  const server = await startServer();
  nodes.forEach((changes, index) => server.fleet.add(fleetNode(index + 1, changes)));
  const report = (id, values) =>
    server.fleet.receive(server.fleet.get(id), [latencies(values)], Date.now(), performance.now());
  return { ...server, report };
}

const names = (viewer) => viewer.list("fleet")?.map((row) => row.name);

/** Puts the heat map together as a page does. */
function mapOf(viewer) {
  let cells = [];
  for (const { names, values, marks } of viewer.all("map")) {
    if (names) cells = names.map((name) => [name, null, "up"]);
    for (const [cell, value] of values) cells[cell][1] = value;
    for (const [cell, mark] of marks) cells[cell][2] = mark;
  }
  return cells.map((cell) => cell.map(String).join(" "));
}

test("a search compares readings and matches properties exactly, and a missing reading meets no comparison", async () => {
  const server = await startFleet([
    { labels: { room: "B1", disk: "ssd" } },
    { labels: { room: "b12" } },
    { labels: { room: "Old Hall" }, domain: "annex" },
  ]);
  server.report(1, { web: 1, db: 5 });
  server.report(2, { web: 3 });
  const viewer = await watch(server, {});
  for (const [search, found] of [
    ["room=b1", ["n1"]],
    ["room!=b1", ["n2", "n3"]],
    ['room="old hall"', ["n3"]],
    ["disk=ssd", ["n1"]],
    ["domain=lab room=", ["n1", "n2"]],
    [`${FACT}>3`, ["n1"]],
    [`${FACT}>=3`, ["n1", "n2"]],
    [`${FACT}:web>2`, ["n2"]],
    [`${FACT}<2`, ["n1"]],
    [`${FACT}!=7`, ["n1", "n2"]],
    ["cpu<1", []],
    ["n[1-1] n[3-3]", ["n1", "n3"]],
    ["constructor>1", []],
  ]) {
    viewer.subscribe({ fleet: { search } });
    await expect.poll(() => names(viewer), { message: search }).toEqual(found);
  }
});

test("groups with trouble come first, and nodes without the label last", async () => {
  const server = await startFleet([
    {},
    { labels: { room: "b10" } },
    { labels: { room: "b9" } },
    { labels: { room: "b10" } },
  ]);
  const viewer = await watch(server, { fleet: { group: "label:room" } });
  await expect.poll(() => names(viewer)).toEqual(["n3", "n2", "n4", "n1"]);
  server.fleet.setState(server.fleet.get(4), "down", "no answer");
  await expect.poll(() => names(viewer)).toEqual(["n4", "n2", "n3", "n1"]);
  expect(viewer.all("fleet").findLast(({ groups }) => groups).groups).toEqual([
    { name: "b10", size: 2, up: 1, attention: 1 },
    { name: "b9", size: 1, up: 1, attention: 0 },
    { name: null, size: 1, up: 1, attention: 0 },
  ]);
  viewer.subscribe({ fleet: { attention: true, group: "label:constructor" }, overview: {} });
  await expect
    .poll(() => viewer.all("overview")[0])
    .toMatchObject({ attention: 1, labels: ["room"], usage: { "cpu.busyPercent": { mean: null } } });
  expect([names(viewer), viewer.all("fleet").at(-1).groups[0].name]).toEqual([["n4"], null]);
  server.alerts.raise({ key: "k", rule: "r", node: 1, level: "alarm", message: "" });
  await expect.poll(() => viewer.all("overview").at(-1).attention).toBe(2);
  server.fleet.update(server.fleet.get(1), { labels: { rack: "r1" } });
  await expect.poll(() => viewer.all("overview").at(-1).labels).toEqual(["rack", "room"]);
});

test("viewers whose windows overlap each get their own columns, and go on when another moves or leaves", async () => {
  const server = await startFleet([{}, {}, {}]);
  const WEB = `${FACT}:w"eb`;
  const values = (viewer) => viewer.list("fleet")?.map(({ facts }) => Object.values(facts).map(({ value }) => value));
  const viewers = [];
  for (const facts of [[FACT], [FACT], [WEB, FACT]]) viewers.push(await watch(server, { fleet: { facts, limit: 2 } }));
  const [mover, stayer, other] = viewers;
  server.report(2, { 'w"eb': 1, db: 5 });
  // oxfmt-ignore
  await expect.poll(() => viewers.map(values)).toEqual([[[], [5]], [[], [5]], [[], [1, 5]]]);
  expect(other.list("fleet")[1].facts[WEB]).toEqual({ params: { name: 'w"eb' }, value: 1 });

  mover.subscribe({ fleet: { facts: [FACT], offset: 2 } });
  await expect.poll(() => names(mover)).toEqual(["n3"]);
  other.socket.close();
  await other.closed;
  for (const id of [2, 3]) server.report(id, { db: id });
  await expect.poll(() => [values(mover), values(stayer)]).toEqual([[[3]], [[], [2]]]);
  server.alerts.raise({ key: "k", rule: "r", node: 2, level: "alarm", message: "hot" });
  await expect.poll(() => stayer.list("fleet")).toMatchObject([{ name: "n2", note: "hot" }, { name: "n1" }]);
  server.alerts.raise({ key: "k", rule: "r", node: 2, level: "alarm", message: "hotter" });
  await expect.poll(() => stayer.list("fleet")[0].note).toBe("hotter");
});

test("the heat map sends only what changes, and a late viewer sees the same as an early one", async () => {
  const server = await startFleet([{}, {}, {}]);
  const { fleet } = server;
  server.report(1, { a: 0.123_456 });
  const early = await watch(server, { map: { fact: FACT } });
  await expect.poll(() => mapOf(early)).toEqual(["n1 0.123 up", "n2 null up", "n3 null up"]);
  server.report(1, { a: 0.123_001 });
  server.report(2, { a: 2 });
  await expect
    .poll(() => early.all("map").slice(1))
    .toEqual([{ topic: "map", fact: FACT, values: [[1, 2]], marks: [] }]);

  fleet.setState(fleet.get(3), "down", "no answer");
  server.alerts.raise({ key: "k", rule: "r", node: 2, level: "alarm", message: "" });
  const late = await watch(server, { map: { fact: FACT } });
  fleet.get(1).latest.get("checks").arrivedAt -= 600_000;
  const both = () => [mapOf(early), mapOf(late)];
  await expect.poll(both).toEqual(Array(2).fill(["n1 null up", "n2 2 alarm", "n3 null down"]));
  fleet.remove(fleet.get(1));
  fleet.update(fleet.get(3), { name: "head" });
  await expect.poll(both).toEqual(Array(2).fill(["head null down", "n2 2 alarm"]));
});

test("alerts are listed under their cause, also for a node whose cause lies elsewhere", async () => {
  const needsDb = { services: [{ name: "web", startTimeMs: 0, dependsOn: ["n1/db"] }], checks: [], commands: [] };
  const server = await startFleet([{}, { offer: needsDb }, {}, {}]);
  const fire = (rule, node, fact, value, params = {}) =>
    server.alerts.put({
      key: `${rule} ${node}`,
      rule,
      node,
      instance: {},
      level: "alarm",
      state: "firing",
      since: node,
      firedAt: 1,
      message: rule,
      evidence: [{ fact, params, value }],
    });
  fire("node-down", 1, "node.state", "down");
  fire("web-down", 2, "service.up", false, { name: "web" });
  for (const node of [3, 4]) fire("hot", node, "cpu.busyPercent", 99);
  server.actions.ackOf = ({ node }) => (node === 4 ? { by: "ada", comment: "" } : undefined);
  const viewer = await watch(server, { causes: { each: 1 } });
  const nodeDown = { rule: "node-down", alerts: [{ node: "n1", explains: { count: 1, first: [{ node: "n2" }] } }] };
  const hot = { rule: "hot", count: 2, unacknowledged: 1, alerts: [{ node: "n4", ack: { by: "ada" } }] };
  await expect.poll(() => viewer.list("causes")).toMatchObject([hot, nodeDown]);
  viewer.subscribe({ causes: { node: "n2" } });
  await expect.poll(() => viewer.list("causes")).toMatchObject([nodeDown]);
  server.alerts.end("node-down 1", "resolved");
  await expect.poll(() => viewer.list("causes")).toMatchObject([{ rule: "web-down" }]);
  viewer.subscribe({ causes: { search: "HOT n3" } });
  await expect.poll(() => viewer.list("causes")).toMatchObject([{ rule: "hot", count: 1 }]);
});
