import { readdirSync, readFileSync, readlinkSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { cpus, hostname, networkInterfaces, totalmem } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import * as z from "zod";
import { readInventory } from "../../agent/inventory.ts";
import { Baseline } from "../../agent/probes/baseline.ts";
import { probesConfig } from "../../shared/probes/config.ts";
import { CORE_PROBES, defaultProbesConfig } from "../../shared/probes/defaults.ts";
import { machineProbes } from "../../agent/probes/list.ts";
import { ProcFile } from "../../agent/probes/proc-file.ts";
import { factOf, machine, meminfo, writeTree } from "./machine.ts";

const real = { procfs: "/proc", sysfs: "/sys" };
const schema = z.strictObject(probesConfig);
const periodsOf = (config) =>
  Object.fromEntries(machineProbes(schema.parse(config), real).map(({ name, periodMs }) => [name, periodMs]));

test("an empty config is the same as none", () => {
  expect(schema.parse({})).toEqual(defaultProbesConfig);
});

test("the config chooses probes and their periods", () => {
  const periods = { scheduler: "1m", load: "100ms" };
  expect(periodsOf({ probes: ["cpu", "load", "checks"], interval: "2s", periods })).toEqual({
    cpu: 2000,
    cores: 20_000,
    scheduler: 60_000,
    load: 1000,
  });
  expect(periodsOf({ probes: [] })).toEqual({});
});

test.each([{ interval: "99ms" }, { interval: "2d" }, { probes: ["disks"] }, { periods: { cpus: "1s" } }])(
  "%j is refused",
  (config) => expect(schema.safeParse(config).success).toBe(false),
);

test("a file may be missing, rewritten, replaced by a rename or caught empty, at no cost to other probes", () => {
  const host = machine(["load", "memory"]).step(meminfo({ MemTotal: 1 }));
  expect(host.health("load")).toMatchObject({ status: "error", detail: expect.stringContaining("loadavg") });
  expect(host.fact("memory.totalBytes")).toBe(1024);
  expect(host.step({ loadavg: "11.50 0 0\n" }).fact("load.one")).toBe(11.5);
  renameSync(join(writeTree(host.procfs, { next: "2.25 0 0\n" }), "next"), join(host.procfs, "loadavg"));
  expect(host.step().fact("load.one")).toBe(2.25);
  expect(host.step({ loadavg: "" }).fact("load.one")).toBeUndefined();
  expect(host.step({ loadavg: "3.00 0 0\n" }).fact("load.one")).toBe(3);
  rmSync(join(host.procfs, "loadavg"));
  expect(host.step().fact("load.one")).toBeUndefined();
});

test("a link into the real /proc may be replaced too", () => {
  const host = machine(["uptime"]);
  symlinkSync("/proc/uptime", join(host.procfs, "uptime"));
  expect(host.step().fact("uptime.seconds")).toBeGreaterThan(0);
  rmSync(join(host.procfs, "uptime"));
  expect(host.step({ uptime: "0.42 0.00\n" }).fact("uptime.seconds")).toBe(0);
});

test("a file of the real /proc stays open until it is closed", () => {
  const isOpen = () =>
    readdirSync("/proc/self/fd", { withFileTypes: true }).some(({ name }) => {
      try {
        return readlinkSync(`/proc/self/fd/${name}`) === "/proc/loadavg";
      } catch {
        return false;
      }
    });
  const file = new ProcFile("/proc/loadavg");
  file.read();
  expect(isOpen()).toBe(true);
  file.close();
  expect(isOpen()).toBe(false);
});

test("a file that the kernel hands over a page at a time is read whole, each time", () => {
  const file = new ProcFile(`/proc/${process.ppid}/smaps`, 3000);
  onTestFinished(() => file.close());
  const last = readFileSync(`/proc/${process.ppid}/maps`, "utf8").trim().split("\n").at(-1);
  for (let round = 0; round < 2; round++) {
    file.read();
    expect(file.text()).toContain(last);
  }
});

test("without /proc, systeminformation gives the same series and figures", async () => {
  const readAll = async (platform) => {
    const probes = machineProbes(defaultProbesConfig, real, platform).filter(
      ({ name }) => CORE_PROBES.includes(name) && name !== "scheduler" && name !== "power",
    );
    onTestFinished(() => probes.forEach((probe) => probe.close?.()));
    return Promise.all(probes.map(async (probe) => new Baseline().advance(await probe.read(), 0)));
  };
  const before = await readAll("linux");
  // Only a second read tells a counter from a change since the last call.
  await readAll("darwin");
  const [portable, after] = [await readAll("darwin"), await readAll("linux")];
  const names = ({ layout }) => [layout.probe, new Set(layout.series.map(({ name }) => name))];
  const present = (_, index) => portable[index].values.length > 0;
  expect(portable.filter(present).map(names)).toEqual(before.filter(present).map(names));
  for (const fact of ["cpu.cores", "memory.totalBytes", "swap.totalBytes"]) {
    expect(factOf(portable, fact), fact).toBe(factOf(before, fact));
  }
  const counters = (samples) =>
    new Map(
      samples.flatMap(({ layout, values }) => layout.series.map((each, at) => [JSON.stringify(each), values[at]])),
    );
  const [low, high] = [counters(before), counters(after)];
  const compared = [...counters(portable)].filter(
    ([key]) => /"name":"(user|receive_bytes|read_sectors|seconds)"/.test(key) && low.has(key),
  );
  expect(compared.length).toBeGreaterThan(3);
  // A total of cores that were each rounded down may lag by a tick for each.
  const strays = compared.filter(([key, value]) => !(value >= low.get(key) - cpus().length && value <= high.get(key)));
  expect(strays).toEqual([]);
});

// The other tests share an inventory that was taken beforehand.
vi.stubEnv("WAKEHERD_INVENTORY", "");

test("the inventory describes this machine", async () => {
  const inventory = await readInventory();
  expect(inventory).toMatchObject({ hostname: hostname(), memoryBytes: totalmem(), cpu: { cores: cpus().length } });
  expect(inventory.os.platform).toBe(process.platform);
  const addresses = Object.entries(networkInterfaces()).flatMap(([name, list]) =>
    list
      .filter(({ internal, family }) => !internal && family === "IPv4")
      .map((each) => [name, each.address, each.netmask]),
  );
  const listed = inventory.interfaces.flatMap(({ name, addresses }) =>
    addresses.map(({ address, mask }) => [name, address, mask]),
  );
  expect(listed).toEqual(expect.arrayContaining(addresses));
});

test("an inventory that takes too long is given up", async () => {
  await expect(readInventory(1)).rejects.toThrow("took longer than 1 ms");
});
