import { expect, test } from "vitest";
import { cpu, disks, leaf, rule, startRig } from "./rig.ts";

const busy = leaf("cpu.busyPercent", "greaterThan", 90);
const firings = (rig) =>
  rig.core.events.list({ kind: "alert", limit: 99 }).filter(({ detail }) => detail.state === "firing");

async function restart(rig, downMs, nodes?) {
  rig.stop();
  await rig.wait(downMs);
  await rig.start(nodes);
}

test("a firing alert is unknown after a restart, and then the same episode", async () => {
  const rig = await startRig({ "r.json": rule(leaf("filesystem.usedPercent", "greaterThan", 90), { for: "2s" }) });
  await rig.hold(3, disks({ "/home": 95 }));
  const before = rig.alerts();
  await restart(rig, 60_000);
  await rig.hold(1, disks({ "/home": 95 }));
  expect(rig.heard).toEqual(["pending", "firing", "unknown", "firing"]);
  expect(rig.alerts()).toEqual(before);
  expect(firings(rig)).toHaveLength(1);
});

test("a hold goes on where it stood, through two restarts, and downtime adds nothing", async () => {
  const rig = await startRig({ "r.json": rule(busy, { for: "1m" }) });
  await rig.hold(41, cpu(95));
  const [{ since }] = rig.alerts();
  await restart(rig, 3_600_000);
  await rig.wait(20_000);
  await restart(rig, 3_600_000);
  await rig.hold(20, cpu(95));
  expect(rig.heard).not.toContain("firing");
  await rig.hold(1, cpu(95));
  expect(rig.alerts()).toMatchObject([{ state: "firing", since }]);
});

test("a hold is on disk without a clean stop", async () => {
  const rig = await startRig({ "r.json": rule(busy, { for: "1m" }) });
  await rig.hold(43, cpu(95));
  const { holds } = rig.core.database.get("SELECT holds FROM rule_holds");
  expect(Object.values(JSON.parse(holds))).toEqual([39_200]);
});

test("a hold is lost if the node's data does not come back soon after the restart", async () => {
  const rig = await startRig({ "r.json": rule(busy, { for: "1m" }) });
  await rig.hold(59, cpu(95));
  await restart(rig, 1000);
  await rig.wait(180_000);
  await rig.hold(30, cpu(95));
  expect(rig.heard).not.toContain("firing");
});

test("a dead node's alert outlasts a restart that finds the node out of sight", async () => {
  const rig = await startRig({ "r.json": rule(leaf("node.state", "equal", "down")) }, [{ state: "down" }]);
  await restart(rig, 1000, [{ state: "unknown" }]);
  await rig.setState(1, "down");
  expect(rig.heard).toEqual(["firing", "unknown", "firing"]);
  expect(firings(rig)).toHaveLength(1);
});

test("an alert whose rule was loosened or whose node went while the collector was stopped is withdrawn", async () => {
  const rig = await startRig({ "r.json": rule(busy) }, [{}, {}]);
  await rig.send(cpu(95), cpu(95));
  rig.write("r.json", rule({ ...busy, value: 99 }));
  await restart(rig, 1000, [{}]);
  await rig.send(cpu(95));
  expect(rig.heard.filter((word) => word !== "unknown")).toEqual(["firing", "firing", "withdrawn", "withdrawn"]);
});

test("windows are filled from history after a restart, and for a new rule", async () => {
  const average = (length) => leaf("cpu.busyPercent", "greaterThan", 50, { average: length });
  const rig = await startRig({ "r.json": rule(average("2m")) });
  await rig.hold(130, cpu(80));
  await restart(rig, 5000);
  await rig.hold(2, cpu(20));
  expect(rig.heard).toEqual(["firing", "unknown", "firing"]);
  expect(rig.alerts()[0].evidence[0].value).toBeCloseTo(79, 0);
  rig.write("new.json", rule(average("1m"), { name: "new" }));
  await rig.hold(3, cpu(80));
  expect(rig.alerts().map(({ state }) => state)).toEqual(["firing", "firing"]);
});

test.each([2, 30])("windows of 1 and %i minutes on two probes are each filled from their own past", async (minutes) => {
  const rig = await startRig({});
  await rig.hold(60 * minutes - 50, [cpu(10), disks({ "/": 40 })]);
  await rig.hold(70, [cpu(80), disks({ "/": 60 })]);
  rig.write("r.json", [
    rule(leaf("cpu.busyPercent", "greaterThan", 0, { minimum: "1m" }), { name: "cpu" }),
    rule(leaf("filesystem.usedPercent", "greaterThan", 0, { minimum: `${minutes}m` }), { name: "disk" }),
  ]);
  await rig.hold(3, [cpu(90), disks({ "/": 70 })]);
  const values = Object.fromEntries(rig.alerts().map((alert) => [alert.rule, alert.evidence[0].value]));
  expect(values).toEqual({ cpu: 80, disk: 40 });
});

test("a replay over history gives the live alerts again, and changes nothing", async () => {
  const spec = rule(busy, { for: "5s", level: "act", event: { type: "reboot" } });
  const rig = await startRig({ "r.json": spec }, [{}, {}]);
  await rig.hold(10, cpu(95), cpu(10));
  await rig.hold(3, cpu(10), cpu(95));
  await rig.wait(60_000);
  await rig.hold(7, cpu(10), cpu(95));
  const live = rig.core.events.list({ kind: "alert", limit: 99 }).map(({ time, node, detail }) => {
    return { time: new Date(time).toISOString(), node: `n${node}`, state: detail.state };
  });
  const heard = [...rig.heard];
  expect(live).toHaveLength(3);
  expect(await rig.api("/rules/replay", { rule: "r", since: "7d" })).toMatchObject(live);
  const files = [{ name: "draft", text: JSON.stringify(spec) }];
  expect(await rig.api("/rules/replay", { files, nodes: "n2" })).toMatchObject([
    { ...live[2], actions: [{ type: "reboot" }] },
  ]);
  expect(rig.heard).toEqual(heard);
});

test("replays past the limit are refused, until the others have ended", async () => {
  const rig = await startRig({ "r.json": rule(busy) });
  await rig.hold(2, cpu(95));
  const replay = () => rig.api("/rules/replay", { rule: "r" });
  const answers = await Promise.all(Array.from({ length: 9 }, replay));
  expect(answers.filter(Array.isArray)).toHaveLength(8);
  expect(answers).toContainEqual({ error: "8 replays are under way; try again shortly" });
  expect(await replay()).toHaveLength(1);
});

test("a replay over history sees the nodes of a group side by side", async () => {
  const rig = await startRig({}, [{}, {}]);
  await rig.hold(5, cpu(100), cpu(0));
  await rig.hold(5, cpu(0), cpu(100));
  await rig.hold(5, cpu(70), cpu(70));
  const text = JSON.stringify(rule(leaf("domain.mean", "greaterThan", 60, { of: "cpu.busyPercent" })));
  expect(await rig.api("/rules/replay", { files: [{ name: "mean", text }] })).toMatchObject([
    { state: "firing", node: null, time: new Date(Date.now() - 4000).toISOString() },
  ]);
});

test("a node found dead at a restart is reported, but not by a rule that was deleted meanwhile", async () => {
  const down = leaf("node.state", "equal", "down");
  const rig = await startRig({ "kept.json": rule(down, { name: "kept" }), "gone.json": rule(down, { name: "gone" }) });
  rig.write("gone.json", []);
  await restart(rig, 1000, [{ state: "down" }]);
  expect(firings(rig)).toMatchObject([{ detail: { rule: "kept" } }]);
});
