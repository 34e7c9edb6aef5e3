import { expect, test, vi } from "vitest";
import { checks, cpu, disks, leaf, rule, services, startRig } from "./rig.ts";

const busy = leaf("cpu.busyPercent", "greaterThan", 90);
const calm = { all: [leaf("cpu.busyPercent", "lessThan", 80)] };
const health = (...probes) => probes.map((probe) => ({ probe, status: "ok", detail: "" }));
const tomcat = {
  name: "tomcat-down",
  level: "act",
  conditions: {
    any: [leaf("service.up", "equal", false, { name: "tomcat" }), leaf("check.up", "equal", false, { name: "shop" })],
  },
  event: { type: "restart", params: { service: "tomcat" } },
};

test("a value that wavers about the threshold gives one alert, until it clears", async () => {
  const rig = await startRig({ "r.json": rule(busy, { clear: calm }) });
  for (const value of [89, 91, 89, 91, 85, 80]) await rig.hold(1, cpu(value));
  expect(rig.heard).toEqual(["firing"]);
  await rig.hold(1, cpu(79));
  expect(rig.heard).toEqual(["firing", "resolved"]);
  const events = rig.core.events.list({ kind: "alert", limit: 10 }).map(({ message }) => message);
  expect(events).toEqual(["r firing on n1: cpu.busyPercent is 91%", "r resolved on n1"]);
});

test("90 s without data leave a firing alert unknown, and the same bad value is the same episode", async () => {
  const rig = await startRig({ "r.json": rule(busy, { for: "3s" }) });
  await rig.hold(4, cpu(95));
  const [{ firedAt }] = rig.alerts();
  await rig.wait(90_000);
  await rig.hold(2, cpu(95));
  expect(rig.heard).toEqual(["pending", "firing", "unknown", "firing"]);
  expect(rig.alerts()).toMatchObject([{ firedAt }]);
});

test("notEqual and not never fire on a missing fact", async () => {
  const negated = rule({ not: leaf("cpu.busyPercent", "equal", 5) }, { name: "not" });
  const rig = await startRig({ "r.json": [rule(leaf("cpu.busyPercent", "notEqual", 5)), negated] });
  await rig.hold(3, disks({ "/": 1 }));
  await rig.hold(3, cpu(NaN));
  expect(rig.heard).toEqual([]);
  await rig.hold(1, cpu(6));
  expect(rig.heard).toEqual(["firing", "firing"]);
});

test.each([
  ["a missing reading", (rig) => rig.hold(1, cpu(NaN))],
  ["stale data", (rig) => rig.wait(7000)],
  ["a good reading", (rig) => rig.hold(1, cpu(10))],
])("%s starts a hold again", async (_, interrupt) => {
  const rig = await startRig({ "r.json": rule(busy, { for: "10s" }) });
  await rig.hold(9, cpu(95));
  await interrupt(rig);
  await rig.hold(10, cpu(95));
  expect(rig.heard).not.toContain("firing");
  await rig.hold(1, cpu(95));
  expect(rig.alerts()).toMatchObject([{ state: "firing", since: Date.now() - 10_000 }]);
});

test("a step of the wall clock does not ripen a hold", async () => {
  const rig = await startRig({ "r.json": rule(busy, { for: "1m" }) });
  await rig.hold(2, cpu(95));
  vi.setSystemTime(Date.now() + 3_600_000);
  await rig.hold(2, cpu(95));
  expect(rig.heard).toEqual(["pending"]);
});

test("a clear that overlaps the conditions does not make the alert flap", async () => {
  const rig = await startRig({ "r.json": rule(busy, { clear: { all: [leaf("cpu.busyPercent", "lessThan", 95)] } }) });
  for (const value of [99, 93, 96, 92]) await rig.hold(1, cpu(value));
  expect(rig.heard).toEqual(["firing"]);
});

test("each instance has its own alert, and one that is gone for good is withdrawn", async () => {
  const rig = await startRig({ "r.json": rule(leaf("filesystem.usedPercent", "greaterThan", 90)) });
  await rig.hold(1, disks({ "/": 95, "/home": 10, "/usb": 99 }));
  expect(rig.alerts().map(({ instance }) => instance)).toEqual([{ mount: "/" }, { mount: "/usb" }]);
  await rig.hold(290, disks({ "/": 95, "/home": 10 }));
  expect(rig.alerts().map(({ state }) => state)).toEqual(["firing", "unknown"]);
  await rig.hold(15, disks({ "/": 95, "/home": 10 }));
  expect(rig.heard).toEqual(["firing", "firing", "unknown", "withdrawn"]);
});

test("a dead node's alerts stay unknown for as long as it is away", async () => {
  const rig = await startRig({ "r.json": rule(busy) }, [{ health: health("cpu") }]);
  await rig.hold(1, cpu(95));
  await rig.setState(1, "down");
  expect(rig.heard).toEqual(["firing", "unknown"]);
  await rig.wait(900_000);
  expect(rig.heard).toEqual(["firing", "unknown"]);
});

test("one true branch of an any fires, and resolves on a node that lacks the other's check", async () => {
  const rig = await startRig({ "r.json": tomcat }, [{ health: health("services") }]);
  await rig.send(services({ tomcat: "failed" }));
  expect(rig.alerts()).toMatchObject([{ state: "firing", plan: { steps: [{ type: "restart", service: "tomcat" }] } }]);
  await rig.send(services({ tomcat: "starting" }));
  await rig.send(services({ tomcat: "running" }));
  expect(rig.heard).toEqual(["firing", "unknown", "resolved"]);
});

test("an any does not resolve while a check that the node has is without a result", async () => {
  const rig = await startRig({ "r.json": tomcat }, [{ health: health("services", "checks") }]);
  await rig.send([services({ tomcat: "failed" }), checks({ shop: NaN })]);
  await rig.send([services({ tomcat: "running" }), checks({ shop: NaN })]);
  expect(rig.heard).toEqual(["firing", "unknown"]);
  await rig.send([services({ tomcat: "running" }), checks({ shop: true })]);
  expect(rig.heard.at(-1)).toBe("resolved");
});

test("removing the check that fired an any is no recovery", async () => {
  const rig = await startRig({ "r.json": tomcat }, [{ health: health("services", "checks") }]);
  await rig.send([services({ tomcat: "running" }), checks({ shop: false })]);
  await rig.hold(310, [services({ tomcat: "running" }), checks({ other: true })]);
  expect(rig.heard).toEqual(["firing", "unknown", "withdrawn"]);
});

test("a restart that names no service takes the alert's own, or the one that its check watches", async () => {
  const acting = { level: "act", event: { type: "restart" }, escalation: [{ type: "reboot" }, { type: "notify" }] };
  const offer = { services: [], checks: [{ name: "shop", service: "tomcat" }], commands: [], reboot: true };
  const rules = [
    rule(leaf("service.up", "equal", false), acting),
    rule(leaf("check.up", "equal", false), { ...acting, name: "c" }),
  ];
  const rig = await startRig({ "r.json": rules }, [{ offer }]);
  await rig.send([services({ nginx: "failed", sshd: "running" }), checks({ shop: false })]);
  expect(rig.alerts().map(({ plan }) => plan)).toEqual(
    ["nginx", "tomcat"].map((service) => ({ steps: [{ type: "restart", service }], escalation: acting.escalation })),
  );
});

test("a change whose verdict is remembered reaches the board before the frame's handler returns", async () => {
  const rig = await startRig({ "r.json": rule(leaf("service.up", "equal", false)) });
  for (const state of ["failed", "running"]) await rig.send(services({ a: state }));
  rig.core.fleet.receive(rig.node(), [services({ a: "failed" })], Date.now(), performance.now());
  expect(rig.heard).toEqual(["firing", "resolved", "firing"]);
});

test("a node that is out of sight neither fires nor resolves a rule on its state", async () => {
  const rig = await startRig({ "r.json": rule(leaf("node.state", "notEqual", "up")) });
  for (const state of ["unknown", "down", "unknown", "down", "up"]) await rig.setState(1, state);
  expect(rig.heard).toEqual(["firing", "unknown", "firing", "resolved"]);
});

test("a rule that names the state unknown sees it", async () => {
  const rig = await startRig({ "r.json": rule(leaf("node.state", "equal", "unknown"), { for: "5s" }) });
  await rig.setState(1, "unknown");
  await rig.wait(6000);
  expect(rig.heard).toEqual(["pending", "firing"]);
});

test("select follows labels at once, and a node that leaves or is removed withdraws its alert", async () => {
  const rig = await startRig({ "r.json": rule(busy, { select: { labels: { room: "b12" } } }) });
  await rig.hold(1, cpu(95));
  for (const room of ["b12", "c1", "b12"]) {
    rig.core.fleet.update(rig.node(), { labels: { room } });
    await rig.wait(1);
  }
  rig.core.fleet.remove(rig.node());
  expect(rig.heard).toEqual(["firing", "withdrawn", "firing", "withdrawn"]);
});

test("rules of higher priority reach the board first, and monitor is listed only on request", async () => {
  const rig = await startRig({
    "r.json": [rule(busy, { name: "low" }), rule(busy, { name: "high", priority: 9, level: "monitor" })],
  });
  await rig.send(cpu(95));
  expect(rig.alerts().map((alert) => alert.rule)).toEqual(["high", "low"]);
  expect(await rig.api("/alerts")).toMatchObject([{ rule: "low", node: "n1", level: "warn", state: "firing" }]);
  expect(await rig.api("/alerts?all=true")).toHaveLength(2);
});

test("a message quotes the node, its labels, the instance and values", async () => {
  const message = "{node} in {labels.room}/{domain}: {mount} at {value}, {filesystem.availableBytes} left";
  const conditions = {
    all: [leaf("filesystem.usedPercent", "greaterThan", 90), leaf("filesystem.availableBytes", "lessThan", 1e9)],
  };
  const rig = await startRig({ "r.json": rule(busy, { conditions, message }) }, [{ labels: { room: "{node}" } }]);
  await rig.send(disks({ "/home": 96 }));
  expect(rig.alerts()[0].message).toBe("n1 in {node}/lab: /home at 96%, 4 KiB left");
});

test("explain gives each comparison's values and result, and says why a fact is missing", async () => {
  const conditions = { any: [busy, leaf("cpu.busyPercent", "greaterThan", 50, { average: "5m" })] };
  const rig = await startRig({ "r.json": rule(busy, { conditions, for: "1m", select: { nodes: "n1" } }) }, [{}, {}]);
  await rig.hold(11, cpu(95));
  const [first, second] = await rig.api("/rules/explain?rule=r&node=n[1-2]");
  expect(first.instances).toMatchObject([
    {
      state: "pending",
      reason: "its conditions have held for 10s of 1m",
      facts: [{ missing: null }, { missing: expect.stringContaining("do not cover the last 5m") }],
      conditions: {
        result: true,
        members: [{ text: "cpu.busyPercent greaterThan 90; it is 95%", result: true }, { result: "unknown" }],
      },
    },
  ]);
  expect(second.skipped).toContain("select");
});

test("an instance that comes and goes before the engine has answered does not stay firing", async () => {
  const rig = await startRig({ "r.json": rule(leaf("filesystem.usedPercent", "greaterThan", 90)) });
  rig.core.fleet.receive(rig.node(), [disks({ "/": 1, "/usb": 99 })], Date.now(), performance.now());
  await rig.send(disks({ "/": 1 }));
  expect(rig.heard).toEqual(["firing", "unknown"]);
});

test("a check that the node's config names is awaited even before its probe has first reported", async () => {
  const offer = { services: [], checks: [{ name: "shop", service: "" }], commands: [], reboot: false };
  const rig = await startRig({ "r.json": tomcat }, [{ offer, health: health("services") }]);
  for (const state of ["failed", "running"]) await rig.send(services({ tomcat: state }));
  expect(rig.heard).toEqual(["firing", "unknown"]);
});

test("a firing alert's message follows its value once a minute, and the log names its node", async () => {
  const busy = rule(leaf("cpu.busyPercent", "greaterThan", 90), { message: "at {value}" });
  const rig = await startRig({ "r.json": busy });
  await rig.send(cpu(91));
  const [{ firedAt, since }] = rig.alerts();
  await rig.hold(50, cpu(99));
  expect(rig.alerts()).toMatchObject([{ message: "at 91%" }]);
  await rig.hold(150, cpu(99));
  expect(rig.alerts()).toMatchObject([{ message: "at 99%", firedAt, since }]);
  expect(rig.heard).toEqual(["firing", "firing"]);
  expect(rig.core.log.lines.filter((line) => line.includes("firing"))).toEqual(["r firing on n1: at 91%"]);
});
