import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { leaf } from "../rules/rig.ts";
import { mend, outage, START, startRig } from "./rig.ts";

const useless = () => ({ status: "done", reason: "", output: "" });
const seconds = (rig) => rig.restarts.map(([, second]) => second);
const quick = { confirmWithin: "2s", tries: { backoff: "4s", perHour: 3 } };

test("the agent leaves a dead service to the collector, also through a failover, and acts after 15 s without it", async () => {
  const rig = await startRig();
  rig.states.app = "failed";
  await rig.run(30);
  outage(rig);
  await rig.run(14);
  await rig.connect();
  expect(rig.restarts).toEqual([]);

  outage(rig);
  await rig.run(60);
  expect(rig.restarts).toEqual([["app", 61]]);
  await rig.connect();
  expect(rig.actionLog()).toMatchObject([
    {
      time: new Date(START + 61_000).toISOString(),
      rule: "mend",
      target: "app",
      outcome: "succeeded",
      facts: [{ fact: "service.up", params: { name: "app" }, value: false }],
    },
  ]);
});

test("a hold that began before the outage counts", async () => {
  const rig = await startRig({ rules: [mend({ for: "30s" })] });
  rig.states.app = "failed";
  await rig.run(10);
  outage(rig);
  await rig.run(40);
  expect(seconds(rig)).toEqual([32]);
});

test.each([
  ["its readings stop", undefined],
  ["somebody stops the service", { app: "stopped" }],
  ["the service is starting", { app: "starting" }],
])("nothing is restarted once %s", async (_, states) => {
  const rig = await startRig();
  outage(rig);
  await rig.run(5);
  rig.states = states;
  await rig.run(60);
  expect(rig.restarts).toEqual([]);
});

test("it backs off and stops at the limit, counting the collector's tries and those before its own restart", async () => {
  const rig = await startRig({ gate: quick, rules: [mend({ localAfter: "1s" })] });
  rig.restart = useless;
  await rig.command("first");
  outage(rig);
  await rig.run(7);
  await rig.startAgent();
  await rig.run(120);
  expect(seconds(rig)).toEqual([1, 7, 17]);
  await rig.connect();
  expect(rig.actionLog().map(({ outcome, reason }) => [outcome, reason])).toEqual([
    ["failed", "the agent ended before it could tell whether this helped"],
    ["failed", "the alert is still firing after 2s"],
    ["refused", "its tries are used up (at most 3 an hour)"],
  ]);
});

test("one alert gets no new tries in the next hour", async () => {
  const rig = await startRig({ gate: quick });
  rig.restart = useless;
  outage(rig);
  await rig.run(60);
  await rig.run(4000, 100);
  expect(rig.restarts).toHaveLength(3);
});

test("restarts that help only for a while use up the tries, and the gate counts them too", async () => {
  const rig = await startRig({ gate: quick });
  for (let round = 0; round < 5; round++) {
    outage(rig);
    await rig.run(20);
  }
  expect(rig.restarts).toHaveLength(3);
  await rig.connect();
  const plan = { steps: [{ type: "restart", service: "app" }], escalation: [] };
  const alert = { key: "k", rule: "mend", node: 1, instance: {}, level: "act", message: "", evidence: [], plan };
  rig.core.alerts.put({ ...alert, state: "firing", since: START, firedAt: START });
  await rig.run(1);
  expect(rig.actionLog().map(({ code }) => code)).toContain("tries-used-up");
});

test.each([true, false])(
  "a restart just before the outage gets its time to work (automatic: %s)",
  async (automatic) => {
    const rig = await startRig();
    rig.restart = useless;
    rig.states.app = "failed";
    await rig.command("before", automatic);
    outage(rig);
    await rig.run(45);
    expect(seconds(rig)).toEqual([1, automatic ? 41 : 31]);
  },
);

test("a restart of the collector's that helped before it answered holds nothing back", async () => {
  const rig = await startRig();
  rig.states.app = "failed";
  await rig.run(1);
  const { restart } = rig;
  let finish;
  const slow = new Promise((resolve) => (finish = resolve));
  rig.restart = (service) => slow.then(() => restart(service));
  const answer = rig.command("slow");
  rig.states.app = "running";
  await rig.run(1);
  finish();
  await answer;
  outage(rig);
  await rig.run(20);
  expect(seconds(rig)).toEqual([3, 18]);
});

test("a collector that returns cannot restart over the agent, but a person can", async () => {
  const rig = await startRig();
  rig.restart = useless;
  outage(rig);
  await rig.run(16);
  await rig.connect();
  expect(await rig.command("early")).toMatchObject({ status: "refused" });
  rig.loses = (note) => note.reports;
  await rig.run(30);
  expect(await rig.command("uninformed")).toMatchObject({ status: "expired" });
  expect(rig.restarts).toHaveLength(1);
  expect(await rig.command("ann's", false)).toMatchObject({ status: "done" });

  rig.loses = () => false;
  await rig.run(30);
  expect(await rig.command("early")).toMatchObject({ status: "expired" });
  expect(await rig.command("informed")).toMatchObject({ status: "done" });
  expect(rig.restarts).toHaveLength(3);
});

test("a command from before the outage keeps its answer, and is one try however often it is asked about", async () => {
  const rig = await startRig({ gate: quick });
  for (let ask = 0; ask < 3; ask++) await rig.command("old");
  outage(rig);
  await rig.run(20);
  expect(await rig.command("old")).toMatchObject({ status: "done" });
  expect(seconds(rig)).toEqual([1, 16]);
});

test("two rules about one failure make one restart", async () => {
  const rig = await startRig({ rules: [mend(), mend({ name: "urgent", priority: 2 })] });
  outage(rig);
  await rig.run(60);
  await rig.connect();
  expect(rig.actionLog()).toMatchObject([{ rule: "urgent", outcome: "succeeded" }]);
});

const both = mend({
  conditions: leaf("service.up", "equal", false, { name: "app" }),
  event: { type: "restart", params: { service: "db" } },
  next: [{ type: "restart" }],
  escalation: [{ type: "reboot" }],
});

test("several restarts run in order, and a failed one drops the rest", async () => {
  const rig = await startRig({ rules: [both] });
  outage(rig);
  await rig.run(20);
  rig.restart = () => ({ status: "failed", reason: "It exited with status 1.", output: "" });
  outage(rig);
  await rig.run(12);
  await rig.connect();
  expect(rig.actionLog().map(({ target, outcome }) => `${target} ${outcome}`)).toEqual([
    "db succeeded",
    "app succeeded",
    "db failed",
  ]);
});

test("a try of which one service is under a budget is not begun", async () => {
  const rig = await startRig({ rules: [both], gate: { budgets: { b: { service: "app", maxUnavailable: 1 } } } });
  outage(rig);
  await rig.run(30);
  expect(rig.restarts).toEqual([]);
});

test("what the node's own guards refuse is no try, is reported once, and is asked for again", async () => {
  const rig = await startRig({ gate: quick });
  const { restart } = rig;
  rig.restart = () => ({ status: "refused", reason: "An upgrade is under way.", output: "" });
  outage(rig);
  await rig.run(120);
  rig.restart = restart;
  await rig.run(30);
  await rig.connect();
  expect(seconds(rig)).toEqual([136]);
  expect(rig.actionLog().map(({ outcome }) => outcome)).toEqual(["refused", "succeeded"]);
});

test("a try that cannot be written down is not made", async () => {
  const rig = await startRig();
  mkdirSync(join(rig.folder, "local-actions.json.new"));
  outage(rig);
  await rig.run(60);
  await rig.connect();
  expect(rig.restarts).toEqual([]);
  expect(rig.actionLog()).toMatchObject([{ outcome: "refused", reason: expect.stringContaining("disk") }]);
});
