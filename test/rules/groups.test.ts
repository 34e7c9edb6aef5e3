import { expect, test } from "vitest";
import { cpu, leaf, rule, services, startRig } from "./rig.ts";

const isDown = leaf("node.state", "equal", "down");
const inRooms = (...rooms) =>
  rooms.map((room) => ({ labels: room ? { room } : {}, health: [{ probe: "cpu" }, { probe: "services" }] }));

test("a share of a domain gives one alert for that domain", async () => {
  const nodes = ["a", "a", "a", "b", "b"].map((domain) => ({ domain }));
  const rig = await startRig({ "r.json": rule(leaf("domain.percent", "greaterThan", 50, { where: isDown })) }, nodes);
  for (const id of [1, 2, 4]) await rig.setState(id, "down");
  await rig.wait(1000);
  expect(await rig.api("/alerts")).toMatchObject([
    { node: null, domain: "a", message: "domain a: domain.percent is 66.7%" },
  ]);
  await rig.setState(1, "unknown");
  await rig.wait(1000);
  await rig.setState(1, "up");
  await rig.wait(1000);
  expect(rig.heard).toEqual(["firing", "unknown", "resolved"]);
});

test("nodes without data are not counted as zero, but dead ones and those without the service are", async () => {
  const where = leaf("service.up", "equal", true, { name: "web" });
  const rig = await startRig({ "r.json": rule(leaf("fleet.count", "lessThan", 2, { where })) }, inRooms("", "", ""));
  await rig.hold(3, services({ web: "running" }), undefined, services({ db: "running" }));
  expect(rig.heard).toEqual([]);
  await rig.setState(2, "down");
  await rig.hold(1, services({ web: "running" }), undefined, services({ db: "running" }));
  expect(rig.alerts()).toMatchObject([{ state: "firing", evidence: [{ value: 1 }] }]);
});

test("a label's mean has an alert for each value, which survives a restart and goes with its last node", async () => {
  const mean = leaf("label.mean", "greaterThan", 60, { label: "room", of: "cpu.busyPercent" });
  const rig = await startRig({ "r.json": rule(mean) }, inRooms("b12", "b12", "c1", ""));
  const load = [cpu(100), cpu(40), cpu(10), cpu(100)];
  await rig.hold(2, ...load);
  expect(rig.alerts()).toMatchObject([{ instance: { room: "b12" }, evidence: [{ value: 70 }] }]);
  rig.stop();
  await rig.start();
  await rig.hold(2, load[0]);
  expect(rig.heard).toEqual(["firing", "unknown"]);
  await rig.hold(2, ...load);
  for (const id of [1, 2]) rig.core.fleet.update(rig.node(id), { labels: {} });
  await rig.wait(1000);
  expect(rig.heard.filter((word) => word !== "unknown")).toEqual(["firing", "firing", "withdrawn"]);
});

test("a node is compared with its group's mean, over the nodes that the fact selects", async () => {
  const mean = { fact: "fleet.mean", params: { of: "cpu.busyPercent", select: {} } };
  const rig = await startRig(
    { "r.json": rule(leaf("cpu.busyPercent", "greaterThan", mean), { select: { nodes: "n[1-2]" } }) },
    [{}, {}, {}],
  );
  await rig.hold(2, cpu(50), cpu(40), cpu(90));
  expect(rig.heard).toEqual([]);
  await rig.hold(2, cpu(50), cpu(40), cpu(45));
  expect(rig.alerts()).toMatchObject([{ node: 1, evidence: [{ value: 50 }, { value: 45 }] }]);
});
