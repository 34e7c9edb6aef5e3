import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { LoopbackFleet } from "../support/daemons.ts";
import { leaf, rule } from "./rig.ts";

const inUse = (value, more?) =>
  rule(leaf("memory.usedPercent", "greaterThan", value, { average: "2s" }), { name: "in-use", for: "1s", ...more });

test("a rule on a real agent fires, is explained and replayed, outlasts a killed collector, and follows its file", async () => {
  const fleet = await LoopbackFleet.start({ rules: { "a.json": inUse(0) } });
  onTestFinished(() => fleet.end());
  await fleet.join(["a"]);
  const alerts = async () => (await fleet.api("/alerts")).filter((alert) => /in-use|broken/.test(alert.rule));
  await expect.poll(alerts).toMatchObject([{ state: "firing" }]);
  const [fired] = await fleet.cli("alerts", "a");
  expect(fired).toMatchObject({ rule: "in-use", node: "a", level: "warn", state: "firing" });
  expect(await fleet.cli("rules", "explain", "in-use", "a")).toMatchObject([
    { instances: [{ conditions: { result: true } }] },
  ]);
  await expect
    .poll(() => fleet.cli("rules", "replay", join(fleet.rules, "a.json"), "--since", "1h"))
    .toMatchObject([{ rule: "in-use", node: "a", state: "firing" }]);

  writeFileSync(join(fleet.rules, "a.json"), '{\n"name": in-use }');
  await expect.poll(alerts).toHaveLength(2);
  expect(await fleet.cli("rules", "list")).toMatchObject({
    rules: [{ name: "in-use", nodes: 1 }],
    faults: [{ line: 2 }],
  });
  // Listing events writes all that waits to disk.
  await fleet.api("/events");
  await fleet.collector.stop("SIGKILL");
  fleet.collector.start();
  await fleet.ready();
  await expect
    .poll(alerts)
    .toMatchObject([{ rule: "wakeherd.broken-rules" }, { state: "firing", firedAt: fired.firedAt }]);

  writeFileSync(join(fleet.rules, "a.json"), JSON.stringify(inUse(100)));
  await expect.poll(alerts).toEqual([]);
  const events = await fleet.api("/events", { query: { kind: "alert" } });
  expect(events.map(({ detail }) => detail.state)).toEqual(["firing", "withdrawn"]);
});
