import { expect, test } from "vitest";
import { PowerErrand } from "../../agent/power/errand.ts";
import { memoryLog, scratch } from "../support/core.ts";
import { hearPackets } from "./rig.ts";

test("an agent keeps its wakes across a restart, sends them only while the collector is away, and tells it", async () => {
  const { packets, port } = await hearPackets("127.5.25.255");
  const told = [];
  const tell = (message) => told.push(message) > 0;
  const context = { dataDir: scratch(), address: "127.5.24.2", log: memoryLog(), tell, collectorTime: () => 5000 };
  const wake = (node, at, mac) => ({ node, at, targets: [{ mac, subnet: "127.5.24.0/23" }] });
  const wakes = [wake("due", 5000, "02:00:00:00:00:01"), wake("later", 5001, "02:00:00:00:00:02")];
  new PowerErrand(context).receive({ type: "hold", wakes, port, staggerMs: 0 });

  const errand = new PowerErrand(context);
  errand.observe([], performance.now(), false);
  errand.observe([], performance.now(), true);
  expect(context.log.lines).toEqual([]);
  errand.observe([], performance.now(), false);
  await expect.poll(() => packets).toEqual([{ mac: "02:00:00:00:00:01", from: "127.5.24.2" }]);
  errand.observe([], performance.now(), true);
  expect(told).toEqual([{ type: "woke", nodes: ["due"] }]);
});
