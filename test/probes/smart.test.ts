import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { oneProbe, standIn, under, writeTree } from "./machine.ts";

const attribute = (id, name, string) => ({ id, name, raw: { value: 2 ** 32, string } });
const ATA = {
  smart_status: { passed: false },
  temperature: { current: 34 },
  ata_smart_attributes: {
    table: [attribute(5, "Reallocated_Sector_Ct", "16 (0 3)"), attribute(197, "Current_Pending_Sector", "8")],
  },
};
const NVME = {
  smart_status: { passed: true },
  nvme_smart_health_information_log: { media_errors: 2, percentage_used: 91 },
};
const SAS = { smart_status: { passed: true }, temperature: { current: 0 }, scsi_grown_defect_list: 4 };

const disk = (name, vendor, more = {}) =>
  under(`sys/block/${name}`, { "device/vendor": vendor, "queue/rotational": 1, stat: "1 0 8 0 1 0 8 0", ...more });

/** A smartctl that prints the report of the disk that it is asked about. */
function withDisks(reports) {
  const folder = standIn("smartctl", 'echo "$*" >>calls; for disk do :; done; cat "${disk##*/}"; exit 8');
  const report = (more) =>
    writeTree(folder, Object.fromEntries(Object.entries(more).map(([name, each]) => [name, JSON.stringify(each)])));
  report(reports);
  const calls = () => readFileSync(join(folder, "calls"), "utf8").trim().split("\n");
  return { host: oneProbe("smart", {}, { stepMs: 60_000 }), report, calls };
}

async function nextRound(host, files) {
  for (let run = 0; run < 30; run++) await host.step(files);
}

test("each kind of disk is read with its type given and its sleep respected", async () => {
  const { host, calls } = withDisks({ sda: ATA, sdb: SAS, sdc: { smartctl: { exit_status: 4 } }, nvme0n1: NVME });
  writeTree(host.root, under("sys/devices/usb1/1-1/block/sdd", { "device/vendor": "ATA" }));
  mkdirSync(join(host.root, "sys/block"));
  symlinkSync("../devices/usb1/1-1/block/sdd", join(host.root, "sys/block/sdd"));
  await host.step({
    ...disk("sda", "ATA     "),
    ...disk("sdb", "SEAGATE"),
    ...disk("sdc", "QEMU", { "queue/rotational": 0 }),
    ...disk("sde", "ATA", { "device/power/runtime_status": "suspended" }),
    ...disk("nvme0n1", ""),
    ...disk("vda", "0x1af4"),
  });
  expect(calls().map((call) => call.replace("--json=c --health --attributes ", ""))).toEqual([
    "--device=sat --nocheck=standby,3 /dev/sda",
    "--device=scsi --nocheck=standby,3,3 /dev/sdb",
    "--device=scsi /dev/sdc",
    "--device=nvme /dev/nvme0n1",
  ]);
  const facts = ["failing", "celsius", "reallocatedSectors", "pendingSectors", "wearPercent", "mediaErrors"];
  expect(facts.map((name) => host.fact(`smart.${name}`))).toEqual([
    { sda: true, sdb: false, nvme0n1: false },
    { sda: 34 },
    { sda: 16, sdb: 4 },
    { sda: 8 },
    { nvme0n1: 91 },
    { nvme0n1: 2 },
  ]);
  expect([host.fact("smart.asleep").sde, host.failure]).toEqual([true, "SMART foretells the failure of sda"]);
});

test("an idle disk is not asked again, and a sleeping one keeps its verdict", async () => {
  const { host, report, calls } = withDisks({ sda: ATA, sdb: ATA });
  await host.step({ ...disk("sda", "ATA"), ...disk("sdb", "ATA") });
  report({ sdb: { smartctl: { exit_status: 3 } } });
  await nextRound(host, under("sys/block/sdb", { stat: "2 0 16 0 1 0 8 0" }));
  await expect.poll(async () => (await host.step()).fact("smart.asleep")).toEqual({ sda: false, sdb: true });
  expect(calls().map((call) => call.slice(-3))).toEqual(["sda", "sdb", "sdb"]);
  expect([host.fact("smart.failing"), host.fact("smart.celsius")]).toEqual([{ sda: true, sdb: true }, { sda: 34 }]);
});
