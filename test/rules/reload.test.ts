import { mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startRules } from "../../collector/alerts/start.ts";
import { openCore, scratch } from "../support/core.ts";
import { cpu, leaf, rule, services, startRig } from "./rig.ts";

const above = (value, more?) => rule(leaf("cpu.busyPercent", "greaterThan", value), more);
const loaded = async (rig) => (await rig.api("/rules")).rules.map(({ name }) => name);

test("a broken file is reported with its line, and its last good version stays in force across a restart", async () => {
  const rig = await startRig({ "r.json": above(90) });
  rig.write("r.json", JSON.stringify(above(90), null, 1).replace("busyPercent", "busyPercnt"));
  await rig.wait(1000);
  const message = expect.stringMatching(/r\.json:6:13: .*"cpu.busyPercnt"; did you mean "cpu.busyPercent".*last good/);
  expect(rig.alerts()).toMatchObject([{ rule: "wakeherd.broken-rules", state: "firing", message }]);
  expect(rig.core.log.lines).toContainEqual(message);
  rig.stop();
  await rig.start();
  await rig.send(cpu(95));
  expect(rig.alerts().map((alert) => alert.rule)).toEqual(["wakeherd.broken-rules", "r"]);
  expect(await rig.api("/rules")).toMatchObject({ rules: [{ name: "r", nodes: 1 }], faults: [{ line: 6 }] });
  rig.write("r.json", above(90));
  await rig.hold(1, cpu(95));
  expect(rig.alerts()).toMatchObject([{ rule: "r", state: "firing" }]);
});

test("an editor's rename and its leftovers do not disturb an alert", async () => {
  const rig = await startRig({ "r.json": above(90) });
  await rig.send(cpu(95));
  await rig.wait(450);
  renameSync(join(rig.folder, "r.json"), join(rig.folder, "r.json~"));
  rig.write(".#r.json", "junk");
  await rig.wait(100);
  rig.write("r.json", `// reworded\n${JSON.stringify(above(90, { description: "new" }))}`);
  await rig.hold(2, cpu(95));
  expect((await rig.api("/rules")).rules).toMatchObject([{ description: "new" }]);
  expect(rig.heard).toEqual(["firing"]);
});

test("subfolders and links are followed, tests are not rules, and a deleted file withdraws its alerts", async () => {
  const outside = scratch();
  const rig = await startRig({ "a.test.json": { tests: [] } });
  writeFileSync(join(outside, "target"), JSON.stringify(above(90, { name: "linked" })));
  symlinkSync(join(outside, "target"), join(rig.folder, "link.json"));
  symlinkSync(rig.folder, join(rig.folder, "loop"));
  rig.write("web/plain.json", above(90, { name: undefined }));
  await rig.hold(2, cpu(95));
  expect(await loaded(rig)).toEqual(["linked", "web/plain"]);
  writeFileSync(join(outside, "target"), JSON.stringify(above(90, { name: "renamed" })));
  rmSync(join(rig.folder, "web"), { recursive: true });
  await rig.hold(2, cpu(95));
  expect(rig.heard).toEqual(["firing", "firing", "withdrawn", "withdrawn", "firing"]);
});

test("loosening a rule withdraws its alert, and arming it keeps the episode", async () => {
  const rig = await startRig({ "r.json": above(90) });
  await rig.send(cpu(95));
  const [{ firedAt }] = rig.alerts();
  rig.write("r.json", above(90, { level: "act", event: { type: "reboot" } }));
  await rig.hold(1, cpu(95));
  expect(rig.alerts()).toMatchObject([{ firedAt, level: "act", plan: { steps: [{ type: "reboot" }] } }]);
  rig.write("r.json", above(99, { level: "act", event: { type: "run", params: { command: "x" } } }));
  await rig.hold(1, cpu(95));
  expect(rig.heard).toEqual(["firing", "firing", "unknown", "withdrawn"]);
});

test("new conditions start a hold afresh", async () => {
  const rig = await startRig({ "r.json": above(50, { for: "10s" }) });
  await rig.hold(8, cpu(60));
  rig.write("r.json", above(90, { for: "10s" }));
  await rig.send(cpu(95));
  await rig.hold(8, cpu(95));
  expect(rig.alerts()).toMatchObject([{ state: "pending" }]);
});

test("a name stays with the file that had it first, and moves with a renamed file", async () => {
  const rig = await startRig({ "z.json": above(90) });
  await rig.send(cpu(95));
  rig.write("a.json", above(90));
  await rig.hold(1, cpu(95));
  expect((await rig.api("/rules")).faults).toMatchObject([
    { file: expect.stringContaining("a.json"), cause: expect.stringContaining("z.json") },
  ]);
  rmSync(join(rig.folder, "z.json"));
  await rig.hold(1, cpu(95));
  expect(rig.alerts()).toMatchObject([{ rule: "r" }]);
  expect(rig.heard).toEqual(["firing", "firing", "resolved"]);
});

test("a folder that vanishes keeps its rules, and one that never existed is refused", async () => {
  const rig = await startRig({ "r.json": above(90) });
  rmSync(rig.folder, { recursive: true });
  await rig.wait(1000);
  expect(await rig.api("/rules")).toMatchObject({ rules: [{ name: "r" }], faults: [{ file: rig.folder }] });
  mkdirSync(rig.folder);
  await rig.wait(1000);
  expect(await rig.api("/rules")).toEqual({ rules: [], faults: [] });
  await expect(startRules(openCore(), { folder: join(rig.folder, "typo") })).rejects.toThrow("cannot be read");
});

test("the rule list names a service that none of a rule's nodes has", async () => {
  const down = (name) => rule(leaf("service.up", "equal", false, { name }), { name });
  const rig = await startRig({ "r.json": [down("nginx"), down("ngnix")] });
  await rig.send(services({ nginx: "running" }));
  expect((await rig.api("/rules")).rules.map(({ unmatched }) => unmatched)).toEqual([[], ["service.up (name ngnix)"]]);
});

test("a reload reaches every node of a fleet that takes several lots, while samples go on arriving", async () => {
  const nodes = Array.from({ length: 90 }, (_, index) => ({ labels: { row: String(index % 3), serial: `s${index}` } }));
  const rig = await startRig({ "r.json": [above(99)] }, nodes);
  await rig.send(...nodes.map(() => cpu(95)));
  const kept = rig.rules.inForce()[0];
  const inRow = above(90, { name: "row", select: { labels: { row: "1" } } });
  rig.write("r.json", [above(99), inRow, above(90, { name: "listed", select: { nodes: "n[1-2]" } })]);
  await rig.wait(1000);
  await rig.send(cpu(10));
  await rig.api("/rules/explain?rule=r&node=n1");
  const firing = (name) => rig.alerts().filter((alert) => alert.rule === name);
  expect(firing("row").map(({ node }) => node % 3)).toEqual(Array.from({ length: 30 }, () => 2));
  expect(firing("listed")).toMatchObject([{ node: 2 }]);
  expect(rig.rules.inForce()[0]).toBe(kept);
});

test("many alerts are withdrawn over several turns of the event loop, and all of them", async () => {
  const nodes = Array.from({ length: 350 }, () => ({}));
  const rig = await startRig({ "r.json": above(90) }, nodes);
  await rig.send(...nodes.map(() => cpu(95)));
  await rig.hold(1);
  expect(rig.alerts()).toHaveLength(350);
  let leftAfterOneTurn;
  rig.core.alerts.once("end", () => queueMicrotask(() => (leftAfterOneTurn = rig.alerts().length)));
  rmSync(join(rig.folder, "r.json"));
  await rig.hold(5);
  expect([leftAfterOneTurn, rig.alerts().length]).toEqual([250, 0]);
});
