import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { readCollectorConfig } from "../../collector/config.ts";
import { startPools } from "../../collector/pools/start.ts";
import { fleetNode, openCore, scratch } from "../support/core.ts";

test("pools wait while the gate is midway through a request, but not for ever", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const core = openCore();
  core.fleet.add(fleetNode(1));
  const file = join(scratch(), "collector.json");
  writeFileSync(file, JSON.stringify({ pools: { lab: { nodes: "n1", keepAwake: 1 } } }));
  const power = { status: vi.fn(() => ({})), measured() {}, holdWakes() {} };
  let isMidway = false;
  const cordons = { isMidway: () => isMidway, wishOf() {}, connect() {} };
  const started = await startPools(core, { config: readCollectorConfig(file), power, cordons });
  onTestFinished(() => started.close());
  const looksIn = async (seconds) => {
    power.status.mockClear();
    await vi.advanceTimersByTimeAsync(seconds * 1000);
    return power.status.mock.calls.length;
  };
  isMidway = true;
  expect([await looksIn(29), await looksIn(2)]).toEqual([0, 1]);
  isMidway = false;
  expect(await looksIn(0.1)).toBe(1);
});
