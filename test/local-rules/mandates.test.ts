import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { compile } from "../rules/rig.ts";
import { mend, outage, START, startRig } from "./rig.ts";

const mandatesTold = (rig) => rig.told.filter(({ mandate }) => mandate).length;

test.each([
  ["its rule is not local", { rules: [mend({ local: false })] }],
  ["the rule does not select it", { rules: [mend({ select: { nodes: "other" } })] }],
  ["it is protected", { node: { protected: true } }],
  ["it is not approved", { node: { approved: false } }],
  ["the gate is in a dry run", { gate: { dryRun: true } }],
])("a node gets no rules, and loads no evaluator, if %s", async (_, setup) => {
  const rig = await startRig(setup);
  outage(rig);
  await rig.run(30);
  expect([rig.restarts, rig.agent.loading, mandatesTold(rig)]).toEqual([[], undefined, 0]);
});

test.each([
  [{ service: "app" }, ["db"]],
  [{}, []],
  [{ select: { nodes: "other" } }, ["app", "db"]],
])("under the budget %j it restarts %j", async (budget, restarted) => {
  const rig = await startRig({ gate: { budgets: { b: { ...budget, maxUnavailable: 1 } } } });
  outage(rig, ["app", "db"]);
  await rig.run(60);
  await rig.connect();
  expect(rig.restarts.map(([service]) => service)).toEqual(restarted);
  expect(rig.actionLog().filter(({ reason }) => reason.includes("budget"))).toHaveLength(2 - restarted.length);
});

test.each([
  ["/gate/pause", { for: "1m" }, [["app", 61]]],
  ["/gate/pause", {}, []],
  ["/silences", { nodes: "n1", for: "1m" }, [["app", 61]]],
  ["/silences", { rule: "mend", for: "1m" }, [["app", 61]]],
  ["/silences", { rule: "another", for: "1m" }, [["app", 17]]],
])("%s %j holds during the outage for as long as it would have", async (path, body, restarts) => {
  const rig = await startRig();
  await rig.api(path, body);
  outage(rig);
  await rig.run(90);
  expect(rig.restarts).toEqual(restarts);
});

const nightly = { maintenance: { patching: { from: "12:01", to: "12:02" } } };

test("a window that opens during the outage holds, also after a start with a wrong clock", async () => {
  const rig = await startRig({ gate: nightly });
  outage(rig, []);
  await rig.run(30);
  await rig.startAgent();
  await rig.run(40);
  outage(rig);
  await rig.run(10);
  rig.behindMs = 365 * 86_400_000;
  await rig.startAgent();
  await rig.run(60);
  await rig.connect();
  expect(rig.restarts).toEqual([["app", 129]]);
  const held = { reason: expect.stringContaining("patching") };
  expect(rig.actionLog()).toMatchObject([held, held, { outcome: "succeeded", time: "2027-03-01T12:02:00.000Z" }]);
});

test.each([
  [30, 1],
  [32, 0],
])("%i days into an outage, a node with a daily window makes %i restarts", async (days, count) => {
  const rig = await startRig({ gate: nightly });
  outage(rig);
  vi.setSystemTime(START + (days + 0.25) * 86_400_000);
  await rig.run(20);
  expect(rig.restarts).toHaveLength(count);
});

test("rules are sent again only when they differ", async () => {
  const rig = await startRig({ rules: [mend({ select: { labels: { tier: "web" } } })] });
  const sent = [];
  const after = async (change) => {
    const before = mandatesTold(rig);
    await change();
    await rig.run(1);
    sent.push(mandatesTold(rig) - before);
  };
  await after(() => rig.core.fleet.update(rig.node, { labels: { tier: "web" } }));
  await after(() => rig.core.fleet.update(rig.node, { labels: { tier: "web", room: "b12" } }));
  await after(() => (rig.rules = compile([mend(), mend({ name: "remote", local: false })])));
  await after(() => rig.api("/silences", { domain: "lab", for: "1h" }));
  await after(() => (rig.startCollector(), rig.connect()));
  await after(() => rig.startAgent().then(() => rig.connect()));
  await after(() => (rig.startCollector({ tries: { perHour: 2 } }), rig.connect()));
  await after(() => (rig.rules = compile(mend({ for: "5s" }))));
  expect(sent).toEqual([1, 0, 0, 1, 0, 0, 1, 1]);
});

test.each([
  ["its rule is deleted", (rig) => (rig.rules = [])],
  ["it is revoked", (rig) => rig.core.fleet.update(rig.node, { approved: false })],
  ["it is removed", (rig) => rig.core.fleet.remove(rig.node)],
  [
    "newer rules never arrive",
    (rig) => {
      rig.loses = (note) => note.mandate;
      rig.startCollector({ tries: { perHour: 2 } });
      return rig.connect();
    },
  ],
])("a node gives up its rules when %s", async (_, change) => {
  const rig = await startRig();
  await change(rig);
  await rig.run(1);
  outage(rig);
  await rig.run(30);
  expect([rig.restarts, existsSync(join(rig.folder, "local-rules.json"))]).toEqual([[], false]);
});

test("a pause that cannot be saved is not undone by a restart of the agent", async () => {
  const rig = await startRig();
  mkdirSync(join(rig.folder, "local-rules.json.new"));
  await rig.api("/gate/pause");
  await rig.startAgent();
  outage(rig);
  await rig.run(30);
  expect(rig.restarts).toEqual([]);
});

test.each(["{", '{"version":2,"content":{}}'])(
  "the stored rules %s are named in the log, and replaced",
  async (text) => {
    const rig = await startRig();
    writeFileSync(join(rig.folder, "local-rules.json"), text);
    await rig.startAgent();
    expect(rig.log.lines).toContainEqual(expect.stringContaining("local-rules.json is ignored"));
    await rig.connect();
    outage(rig);
    await rig.run(20);
    expect(rig.restarts).toHaveLength(1);
  },
);
