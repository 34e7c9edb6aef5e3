import { describe, expect, test } from "vitest";
import { restartWeb, rig, START, upTo } from "./rig.ts";

describe("a person's request", () => {
  test.each([
    [restartWeb, { web: "starting" }, { web: "running" }],
    [{ type: "start", service: "web" }, { web: "stopped" }, { web: "running" }],
    [{ type: "stop", service: "web" }, { web: "stopping" }, { web: "stopped" }],
  ])("%j succeeds when monitoring shows it", async (action, meanwhile, after) => {
    const r = rig();
    r.set(1, meanwhile);
    await r.ask("n1", action);
    await r.pass(5);
    expect(r.sent).toMatchObject([{ action, automatic: false }]);
    expect(r.log()).toEqual([`n1 ${action.type} pending confirming`]);
    r.set(1, after);
    await r.pass();
    expect(r.actions.recent(1)).toMatchObject([{ rule: null, by: "ana", outcome: "succeeded" }]);
  });

  test("fails if the service stays dead, is not repeated, and uses no tries", async () => {
    const r = rig({ gate: { tries: { perHour: 1 } } });
    r.set(1, { web: "failed" });
    await r.ask("n1");
    await r.pass(300);
    expect(r.log()).toEqual(["n1 restart failed no-effect"]);
    r.fire(1);
    await r.pass();
    expect(r.begun()).toHaveLength(2);
  });

  test("to reboot succeeds on a new boot, even if the answer was lost, and not on a mere reconnection", async () => {
    const r = rig({ nodes: 2 });
    r.answer = (id) => id === 2 && { status: "done" };
    await r.ask("n[1-2]", { type: "reboot" });
    r.setState([1, 2], "down");
    await r.pass(60);
    r.core.fleet.update(r.node(1), { machineBoot: "boot 2" });
    r.setState([1, 2], "up");
    await r.pass(600);
    expect(r.log()).toEqual(["n1 reboot succeeded confirmed", "n2 reboot failed no-effect"]);
  });

  test("passes silences and the storm brake, and the pause and budgets only by force", async () => {
    const r = rig({ nodes: 10, gate: { budgets: { all: { maxUnavailable: 1 } } } });
    r.setState(upTo(6), "down");
    await r.call("/silences", { all: true });
    expect(await r.ask("n9")).toMatchObject([{ outcome: "pending", code: "budget" }]);
    await r.call("/gate/pause", {});
    await r.ask("n10", restartWeb, { force: true });
    expect(r.log()).toEqual(["n9 restart refused paused", "n10 restart succeeded confirmed"]);
  });

  test.each([
    ["protected", { node: () => ({ protected: true }) }],
    ["unapproved", { node: () => ({ approved: false }) }],
    ["collector-host", { node: () => ({ hostsCollector: true }) }],
    ["not-up", { node: () => ({ state: "unknown" }) }],
    ["not-offered", { node: () => ({ offer: { services: [], checks: [], commands: [], reboot: false } }) }],
    ["dry-run", { gate: { dryRun: true } }],
  ])("is refused as %s even by force", async (code, setup) => {
    const r = rig(setup);
    expect(await r.ask("n1", { type: "reboot" }, { force: true })).toMatchObject([{ outcome: "refused", code }]);
    expect([r.sent, (await r.call("/gate")).waiting]).toEqual([[], 0]);
  });

  test("as a dry run shows the order under a budget, and leaves no trace", async () => {
    const r = rig({
      nodes: 3,
      gate: { budgets: { all: { maxUnavailable: 1 } } },
      node: (id) => ({ protected: id === 3 }),
    });
    const shown = await r.ask("n[1-3]", restartWeb, { dryRun: true });
    expect(shown.map(({ outcome, code }) => `${outcome} ${code}`)).toEqual([
      "proposed dry-run",
      "proposed budget",
      "refused protected",
    ]);
    expect([r.sent, r.log()]).toEqual([[], []]);
    expect(await r.ask("n2")).toMatchObject([{ code: "sent" }]);
  });

  test("lapses if it cannot begin in time, and can be called off before", async () => {
    const r = rig({ nodes: 2, gate: { budgets: { all: { maxUnavailable: 0 } } } });
    const [first] = await r.ask("n[1-2]", restartWeb, { within: "1m" });
    await r.call("/actions/reject", { ids: [first.id] });
    await r.pass(62);
    expect(r.log()).toEqual(["n1 restart refused rejected", "n2 restart refused lapsed"]);
  });

  test("with one wrong name does nothing at all", async () => {
    const r = rig({ nodes: 2 });
    await expect(r.ask("n[1-3]")).rejects.toThrow('no node is named "n3"');
    expect(r.log()).toEqual([]);
  });
});

describe("a proposal", () => {
  async function proposed() {
    const r = rig();
    r.fire(1, { level: "advise" });
    await r.pass(100);
    const open = await r.call("/actions?open=true");
    expect([r.sent, open]).toMatchObject([[], [{ outcome: "proposed" }]]);
    return [r, { ids: [open[0].id] }];
  }

  test("runs once for each approval", async () => {
    const [r, which] = await proposed();
    expect(await r.call("/actions/approve", which)).toMatchObject([{ by: "rule web-down, approved by ana" }]);
    await expect(r.call("/actions/approve", which)).rejects.toThrow("is not waiting for approval");
    await r.pass(300);
    expect(r.log()).toEqual(["n1 restart failed no-effect", "n1 restart proposed proposed"]);
  });

  test("lapses when its cause clears", async () => {
    const [r, which] = await proposed();
    r.resolve(1);
    await expect(r.call("/actions/approve", which)).rejects.toThrow("is not waiting for approval");
    expect([r.sent, r.log()]).toEqual([[], ["n1 restart refused lapsed"]]);
  });

  test("lapses when its rule is edited to do something else", async () => {
    const [r] = await proposed();
    r.fire(1, { plan: { steps: [{ type: "reboot" }], escalation: [] } });
    await r.pass();
    expect(r.log()).toEqual(["n1 restart refused lapsed", "n1 reboot proposed proposed"]);
  });

  test("outlasts a crash, and once approved still waits for fresh data", async () => {
    const [r, which] = await proposed();
    r.crash();
    r.setState(1, "up");
    expect(await r.call("/actions/approve", which)).toMatchObject([{ code: "unconfirmed" }]);
    r.fire(1);
    await r.pass();
    expect(r.begun()).toHaveLength(1);
  });

  test("that was rejected is not made again in the same episode", async () => {
    const [r] = await proposed();
    await r.call("/actions/reject", { ids: "all", reason: "known" });
    r.crash();
    r.setState(1, "up");
    r.fire(1);
    await r.pass(100);
    expect(r.actions.recent(5)).toMatchObject([{ reason: "ana rejected it: known" }]);
  });
});

test("an agent's own restart is logged once, in its place, and counts as a try", async () => {
  const r = rig();
  const report = {
    key: "k",
    rule: "web-down",
    service: "web",
    time: START - 4000,
    outcome: "succeeded",
    reason: "",
    facts: [],
  };
  await r.ask("n1", { type: "run", command: "tidy" });
  expect(r.actions.recordLocal(r.node(1), report)).toBe(true);
  r.crash();
  r.setState(1, "up");
  expect(r.actions.recordLocal(r.node(1), report)).toBe(true);
  expect(r.log()).toEqual(["n1 restart succeeded local", "n1 run succeeded confirmed"]);
  r.fire(1);
  await r.pass(7);
  expect(r.begun()).toMatchObject([{ second: 0 }, { second: 6 }]);
});

test("the log is filtered by node, rule, age and count", async () => {
  const r = rig({ nodes: 3 });
  await r.ask("n[1-2]");
  await r.pass(100);
  r.fire(3);
  await r.pass();
  const found = async (query) => (await r.call(`/actions?${query}`)).map(({ node }) => node).join();
  const queries = ["nodes=n[1-2]", "rule=web-down", "since=1m", "limit=2", "open=true"];
  expect(await Promise.all(queries.map(found))).toEqual(["n1,n2", "n3", "n3", "n2,n3", "n3"]);
});
