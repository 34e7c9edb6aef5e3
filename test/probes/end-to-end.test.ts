import { renameSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { scratch } from "../support/core.ts";
import { LoopbackFleet } from "../support/daemons.ts";
import { meminfo, mountinfo, netDev, writeTree } from "./machine.ts";

test("a running agent follows its --procfs tree, and the collector derives the facts", async () => {
  const fleet = await LoopbackFleet.start();
  onTestFinished(() => fleet.end());
  const procfs = writeTree(scratch(), {
    stat: "cpu  1 1 1 1\ncpu0 1 1 1 1\ncpu4 1 1 1 1\n",
    loadavg: "3.00 0 0\n",
    ...meminfo({ MemTotal: 1000, MemAvailable: 750 }),
    ...netDev({ eth0: 9e12 }),
    ...mountinfo([["8:1", "/", "ext4"]]),
  });
  await fleet.join(["a"], { config: { interval: "200ms" }, flags: ["--procfs", procfs] });
  const values = async (fact) => {
    const series = await fleet.cli("query", fact, "--node", "a");
    return [...new Set(series.flatMap(({ points }) => points.map(([, value]) => value)))];
  };
  await expect.poll(() => values("load.perCore")).toEqual([1.5]);

  writeTree(procfs, { ...netDev({ eth0: 0 }), next: "1.00 0 0\n" });
  renameSync(join(procfs, "next"), join(procfs, "loadavg"));
  await expect.poll(async () => (await values("load.perCore")).at(-1)).toBe(0.5);
  expect(await values("memory.usedPercent")).toEqual([25]);
  expect(await values("network.receiveBytesPerSecond")).toEqual([0]);
  const { health } = await fleet.api("/nodes/a");
  expect(health.filter(({ status }) => status === "error").map(({ probe }) => probe)).toEqual(["disk", "uptime"]);
  await expect.poll(async () => (await fleet.api("/nodes/a")).inventory?.memoryBytes).toBeGreaterThan(0);
});
