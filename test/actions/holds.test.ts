import { describe, expect, test } from "vitest";
import { LOST_SIGHT_RULE } from "../../shared/alert.ts";
import { rig, upTo } from "./rig.ts";

describe("an automatic action is refused once, and sends nothing", () => {
  test.each([
    ["protected", { node: () => ({ protected: true }) }],
    ["unapproved", { node: () => ({ approved: false }) }],
    ["not-up", { node: () => ({ state: "silent" }) }],
    ["dry-run", { gate: { dryRun: true } }],
    ["maintenance", { gate: { maintenance: { patch: { days: ["Mon"], from: "11:00", to: "13:00" } } } }],
  ])("%s", async (code, setup) => {
    const r = rig(setup);
    const changes = [];
    r.actions.on("change", (entry) => changes.push(entry.code));
    r.fire(1);
    await r.pass(120);
    expect([r.sent, r.log(), changes]).toEqual([[], [`n1 restart refused ${code}`], [code]]);
  });
});

describe("a pause", () => {
  test("outlasts a crash, and what it held goes when it ends", async () => {
    const r = rig();
    await r.call("/gate/pause", { reason: "moving racks" });
    r.crash();
    r.setState(1, "up");
    r.fire(1);
    await r.pass(60);
    expect(r.actions.recent(5)).toMatchObject([{ reason: "ana has paused all actions: moving racks" }]);
    expect(r.actions.holds().pause).toMatchObject({ by: "ana" });
    await r.call("/gate/resume", {});
    expect([r.begun().length, r.actions.holds().pause]).toEqual([1, undefined]);
  });

  test("for a while ends by itself", async () => {
    const r = rig();
    await r.call("/gate/pause", { for: "10s" });
    r.fire(1);
    await r.pass(11);
    expect(r.begun()).toMatchObject([{ second: 10 }]);
  });

  test("keeps a lost command from being sent again", async () => {
    const r = rig();
    r.answer = () => undefined;
    r.fire(1);
    await r.pass(1);
    await r.call("/gate/pause", {});
    await r.pass(4);
    expect(r.sent.map(({ validForMs }) => validForMs)).toEqual([10_000, 0, 0]);
  });
});

describe("a silence", () => {
  test("covers the alerts and actions of its nodes until it runs out, across a crash", async () => {
    const r = rig({ nodes: 2 });
    await r.call("/silences", { nodes: "n1", for: "1m" });
    r.crash();
    r.setState([1, 2], "up");
    r.fire(1);
    r.fire(2);
    await r.pass(1);
    let hushes = 0;
    r.actions.on("hush", () => hushes++);
    const silenced = () => [...r.core.alerts.all()].map((alert) => r.actions.silenced(alert));
    expect([silenced(), r.log()[0]]).toEqual([[true, false], "n1 restart refused silenced"]);
    r.resolve(2);
    await r.pass(60);
    expect([silenced(), hushes, r.begun().at(-1)]).toMatchObject([[false], 1, { node: 1, second: 60 }]);
  });

  test("on a rule covers the alarm that the rule leads to, and no other rule", async () => {
    const r = rig();
    r.fire(1, { steps: [{ type: "notify" }] });
    r.fire(1, { rule: "other", level: "warn" });
    const { id } = await r.call("/silences", { rule: "web-down" });
    expect([r.alarms()[0], r.core.alerts.get("other 1")].map((alert) => r.actions.silenced(alert))).toEqual([
      true,
      false,
    ]);
    await r.call(`/silences/${id}`, undefined, "DELETE");
    expect(r.actions.silenced(r.alarms()[0])).toBe(false);
  });

  test("covers an alert about a domain only if it names the whole domain", async () => {
    const r = rig();
    const alert = { key: "lost", rule: LOST_SIGHT_RULE, domain: "lab" };
    await r.call("/silences", { nodes: "n1" });
    expect(r.actions.silenced(alert)).toBe(false);
    await r.call("/silences", { domain: "lab" });
    expect(r.actions.silenced(alert)).toBe(true);
  });

  test.each([
    [{}, 'give either "all"'],
    [{ nodes: "n9" }, 'no node is named "n9"'],
    [{ domain: "lba" }, 'did you mean "lab"?'],
    [{ labels: { room: "b12" } }, "no node has the labels"],
    [{ all: true, for: "0s" }, "longer than 0s"],
  ])("%j is refused", async (body, message) => {
    await expect(rig().call("/silences", body)).rejects.toThrow(message);
  });
});

describe("the storm brake", () => {
  test("holds through the loss of all nodes, then of 60%, and through their recovery", async () => {
    const r = rig({ nodes: 10 });
    r.setState(upTo(10), "unknown");
    await r.pass(600);
    r.setState([1, 2, 3, 4], "up");
    for (const id of [1, 2, 3, 4]) r.fire(id);
    await r.pass(600);
    r.setState(upTo(10), "up");
    for (const id of upTo(10)) r.fire(id);
    await r.pass(45);
    for (const id of upTo(10)) r.resolve(id);
    await r.pass(600);
    expect([r.sent, r.alarms()]).toEqual([[], []]);
    expect(r.log()).toEqual(upTo(10).map((id) => `n${id} restart refused storm`));
  });

  test.each([
    [20, 9, "down", true],
    [20, 10, "down", false],
    [20, 10, "silent", false],
    [4, 3, "down", true],
    [20, 19, "off", true],
  ])("with %i nodes, %i of them %s, lets an action go: %s", async (nodes, count, state, goes) => {
    const r = rig({ nodes });
    r.setState(upTo(count), state);
    r.fire(nodes);
    await r.pass(1);
    expect(r.sent.length > 0).toBe(goes);
  });

  test("does not count nodes that are not approved", async () => {
    const r = rig({ nodes: 10, node: (id) => ({ approved: id > 6 }) });
    r.setState(upTo(6), "down");
    r.fire(10);
    await r.pass(1);
    expect(r.begun()).toHaveLength(1);
  });

  test("sees a cut through many small domains", async () => {
    const r = rig({ nodes: 10, node: (id) => ({ domain: `d${id % 5}` }) });
    r.setState(upTo(6), "down");
    r.fire(10);
    await r.pass(1);
    expect(r.log()).toEqual(["n10 restart refused storm"]);
  });

  test.each([
    ["fleet", []],
    ["domain", [20]],
  ])("holds the %s while a domain is out of sight", async (holds, acted) => {
    const r = rig({ nodes: 20, gate: { stormBrake: { holds } }, node: (id) => ({ domain: id < 3 ? "far" : "lab" }) });
    r.core.alerts.raise({ key: "lost", rule: LOST_SIGHT_RULE, level: "alarm", message: "", domain: "far" });
    r.fire(1);
    r.fire(20);
    await r.pass(1);
    expect(r.begun().map(({ node }) => node)).toEqual(acted);
  });

  test("settles after a storm in which the collector restarted", async () => {
    const r = rig({ nodes: 10 });
    r.setState(upTo(6), "down");
    await r.pass(10);
    r.crash();
    await r.pass(20);
    r.setState(upTo(10), "up");
    r.fire(1);
    await r.pass(125);
    expect(r.begun()).toMatchObject([{ second: 150 }]);
  });

  test.each([
    ["an aggregator's failover", (r) => r.setState(upTo(9), "suspect")],
    ["a collector's start", (r) => (r.crash(), r.setState(10, "up"))],
  ])("needs no settling after %s", async (_, disturb) => {
    const r = rig({ nodes: 10 });
    disturb(r);
    r.fire(10);
    await r.pass(4);
    r.setState(upTo(9), "up");
    await r.pass();
    expect(r.begun()).toMatchObject([{ second: 4 }]);
  });

  test("takes nodes that stay unknown after a start for a storm", async () => {
    const r = rig({ nodes: 10 });
    r.crash();
    await r.pass(61);
    expect((await r.call("/gate")).storms[0]).toMatchObject({ phase: "storm" });
  });
});
