import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { oneProbe, under, writeTree } from "./machine.ts";
import { ecc, infiniband, mdstat, rapl, sensorLinks, sensors, thermalZone } from "./trees.ts";

const PACKAGE = "platform_coretemp_0/Package id 0";

function withSensors(config) {
  const host = oneProbe("sensors", config);
  writeTree(host.root, { ...sensors, ...thermalZone });
  for (const [place, target] of Object.entries(sensorLinks)) symlinkSync(target, join(host.root, place));
  return host;
}

test("temperatures go by chip and label, and unwired inputs and unset limits are missing", async () => {
  const host = await withSensors().step();
  expect(host.fact("temperature.celsius")).toStrictEqual({
    "nct6779/temp1": 45.5,
    "nct6779/temp2": undefined,
    [PACKAGE]: 92,
  });
  expect(host.fact("temperature.headroomCelsius")).toEqual({ [PACKAGE]: 8 });
  const chosen = await withSensors({ sensors: { include: ["*/Core *"], exclude: ["*"] } }).step();
  expect(chosen.fact("temperature.celsius")).toEqual({ "platform_coretemp_0/Core 0": 90 });
});

test("a temperature is missing while its chip reports a fault, such as an open diode", async () => {
  const chip = (files) => under("sys/class/hwmon/hwmon0", files);
  const host = await oneProbe("sensors").step(chip({ name: "lm90", temp2_input: 126_000, temp2_fault: 1 }));
  expect(host.fact("temperature.celsius")).toStrictEqual({ "lm90/temp2": undefined });
  await host.step(chip({ temp2_input: 40_000, temp2_fault: 0 }));
  expect(host.fact("temperature.celsius")).toEqual({ "lm90/temp2": 40 });
});

test("a fan that stops is failing, and a header without one is not", async () => {
  const host = await withSensors().step();
  expect(host.fact("fan.failing")).toEqual({ "nct6779/fan1": false });
  await host.step(under("sys/class/hwmon/hwmon0", { fan1_input: 0 }));
  expect([host.fact("fan.failing"), host.fact("fan.rpm")]).toEqual([
    { "nct6779/fan1": true },
    { "nct6779/fan1": 0, "nct6779/fan2": 0 },
  ]);
});

test("sleeping devices and disks are not read, and thermal zones serve where no chip does", async () => {
  const power = { "device/power/control": "auto", "device/power/runtime_status": "suspended" };
  const resting = await oneProbe("sensors").step(
    under("sys/class/hwmon/hwmon0", { name: "amdgpu", temp1_input: 50_000, ...power }),
  );
  expect(Object.values(resting.fact("temperature.celsius"))).toEqual([undefined]);
  await resting.step(under("sys/class/hwmon/hwmon0", { "device/power/runtime_status": "active" }));
  expect(Object.values(resting.fact("temperature.celsius"))).toEqual([50]);
  const disk = under("sys/class/hwmon/hwmon0", { name: "drivetemp", temp1_input: 30_000 });
  const host = await oneProbe("sensors").step({ ...disk, ...thermalZone });
  expect(host.fact("temperature.celsius")).toEqual({ "thermal_zone0/cpu-thermal": 12.376 });
});

test("RAPL's power is right across a wrap", async () => {
  const host = await (await oneProbe("rapl").step(rapl(990e6))).step(rapl(55e6));
  expect(host.fact("rapl.watts")).toEqual({ "package-0": 65, "dram-0": 0 });
});

test("RAPL's power is missing across a reset", async () => {
  const zone = (energy_uj) =>
    under("sys/class/powercap/intel-rapl:0", { name: "package-0", energy_uj, max_energy_range_uj: 262_143_328_850 });
  const host = await (await oneProbe("rapl").step(zone(5e9))).step(zone(1000));
  expect(host.fact("rapl.watts")).toStrictEqual({ "package-0": undefined });
});

test("ECC errors go by controller, and one that goes is missing and then forgotten", async () => {
  const host = await oneProbe("ecc").step(ecc);
  expect([host.fact("ecc.correctedErrors"), host.fact("ecc.uncorrectedErrors")]).toEqual([{ 0: 12 }, { 0: 1 }]);
  host.remove("sys/devices/system/edac/mc/mc0");
  expect((await host.step()).fact("ecc.uncorrectedErrors")).toStrictEqual({ 0: undefined });
  for (let run = 0; run < 20; run++) await host.step();
  expect(host.sample).toBeUndefined();
});

test("only an array that runs without a disk is degraded: not a check, a stripe or a firmware's container", async () => {
  const host = await oneProbe("raid").step(mdstat);
  expect(host.fact("raid.degraded")).toEqual({ md0: false, md1: true, md2: false, md3: false });
  expect(host.fact("raid.syncedPercent")).toMatchObject({ md0: 25, md1: 50, md2: 100, md3: 0 });
  expect([host.fact("raid.missingDisks").md1, host.fact("raid.failedDisks").md1]).toEqual([1, 1]);
  expect(host.failure).toBe("a disk is missing from md1");
  await host.step({ "proc/mdstat": "md2 : broken raid0 sdg[1] sdh[0]\n      8192 blocks\n" });
  expect(host.fact("raid.degraded")).toEqual({ md2: true });
  expect((await host.step({ "proc/mdstat": "Personalities :\nunused devices: <none>\n" })).sample).toBeUndefined();
});

test("InfiniBand counts data in words of four bytes", async () => {
  const host = await (await oneProbe("infiniband").step(infiniband(1000))).step(infiniband(4000));
  expect(host.fact("infiniband.up")).toEqual({ "mlx5_0/1": true, "mlx5_0/2": false });
  const facts = ["receiveBytesPerSecond", "rateBytesPerSecond", "errorsPerSecond", "linkDowns"];
  expect(facts.map((name) => host.fact(`infiniband.${name}`)["mlx5_0/1"])).toEqual([12_000, 312.5e6, 3, 2]);
});
