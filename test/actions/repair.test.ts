import { describe, expect, test, vi } from "vitest";
import { offerOf, restartWeb, rig } from "./rig.ts";

const reboot = { type: "reboot" };
const seconds = (r) => r.begun().map(({ second }) => second);
const types = (r) => r.begun().map(({ action }) => action.type);

describe("a rule's restart", () => {
  test("goes with no timer, is journalled first, and succeeds only when the alert resolves", async () => {
    const r = rig();
    let stored;
    r.answer = (_, { key }) => {
      stored = r.core.database.get("SELECT count(*) AS jobs FROM gate_state WHERE instr(value, ?)", key).jobs;
      return { status: "done" };
    };
    r.fire(1);
    await Promise.resolve();
    expect(r.sent).toMatchObject([{ node: 1, action: restartWeb, automatic: true, validForMs: 10_000 }]);
    expect(stored).toBe(1);
    await r.pass(29);
    expect(r.log()).toEqual(["n1 restart pending confirming"]);
    r.resolve(1);
    await r.pass();
    expect(r.actions.recent(5)).toMatchObject([
      { rule: "web-down", by: "rule web-down", target: "web", outcome: "succeeded", facts: [{ value: false }] },
    ]);
  });

  test.each(["monitor", "warn", "alarm"])("is not run at level %s", async (level) => {
    const r = rig();
    r.fire(1, { level });
    await r.pass(5);
    expect([r.sent, r.log()]).toEqual([[], []]);
  });

  test("has not succeeded when its alert is withdrawn or unknown, and is not repeated without data", async () => {
    const r = rig({ nodes: 2 });
    r.fire(1);
    r.fire(2);
    await r.pass(1);
    r.core.alerts.end("web-down 1", "withdrawn");
    r.fire(2, { state: "unknown" });
    await r.pass(600);
    expect(r.log()).toEqual(["n1 restart failed withdrawn", "n2 restart failed no-data"]);
    expect(r.begun()).toHaveLength(2);
  });

  test("gives a slow starter its time, and more while it says that it is starting", async () => {
    const r = rig({ nodes: 2, node: (id) => ({ offer: offerOf(id === 1 ? 120_000 : 0) }) });
    r.fire(1);
    r.fire(2);
    await r.pass();
    r.set(2, { web: "starting" });
    await r.pass(110);
    r.resolve(1);
    r.resolve(2);
    await r.pass();
    expect(r.log()).toEqual(["n1 restart succeeded resolved", "n2 restart succeeded resolved"]);
  });

  test("is shared by two rules on one service, and the slower alert gets the full time to clear", async () => {
    const r = rig();
    r.fire(1);
    r.fire(1, { rule: "shop-down" });
    await r.pass(1);
    r.resolve(1);
    await r.pass(25);
    r.resolve(1, "shop-down");
    await r.pass(60);
    expect(r.log()).toEqual(["n1 restart succeeded resolved", "n1 restart refused lapsed"]);
  });

  test("does not wait for another service on the same node", async () => {
    const r = rig();
    r.fire(1);
    r.fire(1, { rule: "db-down", steps: [{ type: "restart", service: "db" }] });
    await r.pass();
    expect(seconds(r)).toEqual([0, 0]);
  });

  test("is unmoved by a step of the wall clock", async () => {
    const r = rig();
    r.fire(1);
    await r.pass(1);
    vi.setSystemTime(Date.now() + 3_600_000);
    await r.pass(5);
    expect(r.log()).toEqual(["n1 restart pending confirming"]);
  });
});

describe("tries", () => {
  test("back off, escalate to a reboot, and end with a person", async () => {
    const r = rig();
    r.fire(1, { escalation: [reboot] });
    await r.pass(305);
    expect(seconds(r)).toEqual([0, 40, 90, 160, 270, 300]);
    expect(r.alarms()).toEqual([]);
    r.core.fleet.update(r.node(1), { machineBoot: "boot 2" });
    await r.pass(7200);
    expect(r.log()).toEqual([
      ...Array(5).fill("n1 restart failed no-effect"),
      "n1 restart refused tries-used-up",
      "n1 reboot failed no-effect",
      "n1 notify succeeded told",
    ]);
    expect(r.alarms()).toMatchObject([{ rule: "wakeherd.needs-a-person", node: 1 }]);
    r.resolve(1);
    await r.pass();
    expect(r.alarms()).toEqual([]);
  });

  test("stop for a service that dies 10 s after each restart, also across a collector crash", async () => {
    const r = rig();
    for (let death = 1; death <= 6; death++) {
      r.fire(1);
      for (let waited = 0; waited < 600 && r.begun().length < death; waited++) await r.pass(1);
      if (death === 6) break;
      r.resolve(1);
      await r.pass(9);
      if (death !== 3) continue;
      r.crash();
      r.setState(1, "up");
    }
    expect(seconds(r)).toEqual([0, 11, 31, 71, 151]);
    expect(r.log().slice(4)).toEqual([
      "n1 restart succeeded resolved",
      "n1 restart refused tries-used-up",
      "n1 notify succeeded told",
    ]);
    expect(r.alarms()[0].message).toBe('n1 needs a person: "restart web" has not helped. web-down: web is down');
  });

  test("do not reboot again for a fault that is back after the reboot", async () => {
    const r = rig({ gate: { tries: { perHour: 1 } } });
    for (let boot = 2; boot <= 4; boot++) {
      r.fire(1, { escalation: [reboot] });
      await r.pass(1);
      r.core.fleet.update(r.node(1), { machineBoot: `boot ${boot}` });
      if (boot < 4) r.resolve(1);
      await r.pass(60);
    }
    expect(types(r)).toEqual(["restart", "reboot"]);
    expect(r.alarms()).toHaveLength(1);
  });

  test("run out also when each takes so long that five never fit in an hour", async () => {
    const r = rig({ node: () => ({ offer: offerOf(1_200_000) }) });
    r.fire(1);
    await r.pass(7000);
    expect([r.begun().length, r.alarms().length]).toEqual([5, 1]);
  });

  test("pass over a reboot of the collector's host", async () => {
    const r = rig({ gate: { tries: { perHour: 1 } }, node: () => ({ hostsCollector: true }) });
    r.fire(1, { escalation: [reboot, { type: "notify" }] });
    await r.pass(60);
    expect(r.log().slice(2)).toEqual(["n1 reboot refused collector-host", "n1 notify succeeded told"]);
  });

  test("do not escalate over a service that somebody has stopped", async () => {
    const r = rig({ gate: { tries: { perHour: 1 } } });
    r.fire(1, { escalation: [reboot] });
    await r.pass(5);
    r.set(1, { web: "stopped" });
    await r.pass(1000);
    expect([types(r), r.log().at(-1), r.alarms()]).toEqual([["restart"], "n1 reboot refused stopped", []]);
  });

  test("are not used up by an agent's refusals, which are logged once and asked again calmly", async () => {
    const r = rig();
    r.answer = () => ({ status: "refused", reason: "An upgrade is running." });
    r.fire(1, { escalation: [reboot] });
    await r.pass(299);
    expect(seconds(r)).toEqual([0, 30, 60, 90, 120, 150, 180, 210, 240, 270]);
    r.answer = () => ({ status: "done" });
    await r.pass(2);
    expect(r.log()).toEqual(["n1 restart refused agent-refused", "n1 restart pending confirming"]);
  });

  test("that can never begin tell a person after a while", async () => {
    const r = rig();
    r.fire(1, { steps: [{ type: "restart", service: "wbe" }] });
    await r.pass(890);
    expect([r.log(), r.alarms()]).toEqual([["n1 restart refused not-offered"], []]);
    await r.pass(20);
    expect(r.alarms()[0].message).toContain('no "wbe" under "services"; did you mean "web"?');
  });
});

describe("several steps", () => {
  const steps = [
    { type: "stop", service: "db" },
    { type: "run", command: "tidy" },
    { type: "restart", service: "web" },
    { type: "start", service: "db" },
  ];

  test("run in order and to the end, though the alert resolves midway", async () => {
    const r = rig();
    r.answer = (_, { action }) => (action.type === "run" && r.resolve(1), { status: "done" });
    r.fire(1, { steps });
    await r.pass();
    expect(r.log()).toEqual(steps.map(({ type }) => `n1 ${type} succeeded resolved`));
  });

  test("break off at a failure, but start what they had stopped", async () => {
    const r = rig();
    r.answer = (_, { action }) => ({ status: action.type === "run" ? "failed" : "done", output: "no space" });
    r.fire(1, { steps });
    await r.pass();
    expect(r.log()).toEqual([
      "n1 stop failed broken-off",
      "n1 run failed failed",
      "n1 start failed broken-off",
      "n1 stop pending backoff",
    ]);
    expect(r.actions.recent(3)[0].output).toBe("no space");
  });

  test("do not begin unless the node allows every one", async () => {
    const r = rig();
    r.fire(1, { steps: [steps[0], { type: "run", command: "other" }] });
    await r.pass(5);
    expect([r.sent, r.log()]).toEqual([[], ["n1 stop refused not-offered"]]);
  });

  test("wait for the node to come back from a reboot", async () => {
    const r = rig();
    r.fire(1, { steps: [reboot, steps[1]] });
    await r.pass(100);
    expect(types(r)).toEqual(["reboot"]);
    r.core.fleet.update(r.node(1), { machineBoot: "boot 2" });
    await r.pass();
    expect(types(r)).toEqual(["reboot", "run"]);
  });
});
