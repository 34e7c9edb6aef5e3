import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { machine, meminfo } from "./machine.ts";

const GIB = 1024 * 1024;

test("used memory is what is not available, however little is free", () => {
  const host = machine(["memory"]).step(meminfo({ MemTotal: 16 * GIB, MemFree: 209_715, MemAvailable: 12 * GIB }));
  expect(host.fact("memory.usedPercent")).toBe(25);
  expect(host.fact("memory.availableBytes")).toBe(12 * 1024 ** 3);
  expect(host.fact("memory.estimated")).toBe(false);
});

test("without MemAvailable it is estimated, and a fact says so", () => {
  const lines = { MemTotal: 1000, MemFree: 100, Buffers: 50, SwapCached: 7, Cached: 400, Shmem: 80, SReclaimable: 30 };
  const host = machine(["memory"]).step(meminfo(lines));
  expect([host.fact("memory.usedPercent"), host.fact("memory.estimated")]).toEqual([50, true]);
  expect(host.step(meminfo({ MemTotal: 1000 })).fact("memory.usedPercent")).toBeUndefined();
});

test("no available memory is a reading, not a reason to estimate", () => {
  const host = machine(["memory"]).step(meminfo({ MemTotal: 1000, MemFree: 100, MemAvailable: 0 }));
  expect(host.fact("memory.usedPercent")).toBe(100);
});

test("the ZFS cache above its floor is available, for as long as ZFS is loaded", () => {
  const arcstats = (size) => ({
    "spl/kstat/zfs/arcstats": `6 1 0x01 91\nname type data\nhdr_size 4 9\nc_min     4    33554432\nsize      4    ${size}\n`,
  });
  const host = machine(["memory"]);
  host.step({ ...meminfo({ MemTotal: 4 * GIB, MemAvailable: 1000 }), ...arcstats(1603939792) });
  expect(host.fact("memory.availableBytes")).toBe(1_024_000 + 1570385360);
  expect(host.step(arcstats(1000)).fact("memory.availableBytes")).toBe(1_024_000);
  expect(host.step(arcstats(9e12)).fact("memory.usedPercent")).toBe(0);
  rmSync(join(host.procfs, "spl"), { recursive: true });
  expect(host.step().fact("memory.availableBytes")).toBe(1_024_000);
  expect(host.health("memory").status).toBe("ok");
});

test("a machine without swap has no share of it in use", () => {
  const host = machine(["memory"]).step(meminfo({ MemTotal: 1000, SwapTotal: 0, SwapFree: 0 }));
  expect(host.fact("swap.usedPercent")).toBeUndefined();
  expect(host.step(meminfo({ MemTotal: 1000, SwapTotal: 400, SwapFree: 100 })).fact("swap.usedPercent")).toBe(75);
});

test("a line that is gone is missing, though its bytes are still in the buffer", () => {
  const host = machine(["memory"]).step(meminfo({ MemTotal: 1000, MemFree: 1, Dirty: 8 }));
  expect(host.fact("memory.dirtyBytes")).toBe(8192);
  expect(host.step(meminfo({ MemTotal: 1000, MemFree: 1 })).fact("memory.dirtyBytes")).toBeUndefined();
  expect(host.step(meminfo({ MemTotal: 1000 })).fact("memory.dirtyBytes")).toBeUndefined();
});
