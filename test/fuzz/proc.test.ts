import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { machineProbes } from "../../agent/probes/list.ts";
import { parseMounts, watchedMounts } from "../../agent/probes/mounts.ts";
import { parseProcessStat } from "../../agent/services/pid-file.ts";
import { defaultProbesConfig } from "../../shared/probes/defaults.ts";
import { meminfo, mountinfo, netDev, writeTree } from "../probes/machine.ts";
import { counters, mdstat, pressure, tcp } from "../probes/trees.ts";
import { scratch } from "../support/core.ts";
import { fuzz, mutated, mutatedText } from "./fuzz.ts";

const PROCESS = "7 (a) b) S 1 7 7 0 -1 4194560 11 12 13 14 15 16 17 18 20 0 3 0 4711 99999 321 0 0\n";
const inProc = Object.entries({ ...pressure(), ...tcp(), ...counters, ...mdstat });
const FILES = {
  ...Object.fromEntries(inProc.map(([path, text]) => [path.replace("proc/", ""), text])),
  ...netDev({ lo: 1234, eth0: 18_446_744_073_709_551_615n }),
  ...meminfo({ MemTotal: 8123, MemFree: 456, MemAvailable: 789, Cached: 321, SwapTotal: 654, SwapFree: 87 }),
  stat: "cpu  101 102 103 104 105 106 107 108 0 0\ncpu0 11 12 13 14 15 16 17 18 0 0\ncpu1 21 22 23 24 25 26 27 28 0 0\nctxt 4321\nbtime 1700000000\n",
  diskstats:
    "   8 0 sda 31 32 33 34 35 36 37 38 39 40 41\n 259 0 nvme0n1 51 52 53 54 55 56 57 58 59 60 61 62 63 64 65\n",
  loadavg: "0.21 1.37 12.45 2/345 6789\n",
  uptime: "4711.42 9000.17\n",
  "net/tcp":
    "  sl local_address rem_address st\n   0: 0100007F:0277 00000000:0000 0A 0\n   1: 0100007F:0277 0100007F:9C40 01 0\n",
};
/** Series that are counted or worked out, and so need not stand in the file. */
const DERIVED = /^(cores|connections|required|active|failed|spare|degraded|blocks_synced|is_.*)$/;

async function readingOf(probe) {
  try {
    const { layout, values } = await probe.read();
    return layout.series.map(({ name, labels }, at) => [name, labels, values[at]]);
  } catch (error) {
    // A probe's own complaint is a plain error. Any other kind is a slip of the parser.
    if (error.constructor !== Error) throw error;
    return error.message;
  }
}

for (const [name, file, scale = 1] of [
  ["cpu", "stat"],
  ["cores", "stat"],
  ["scheduler", "stat"],
  ["load", "loadavg", 100],
  ["uptime", "uptime"],
  ["memory", "meminfo"],
  ["disk", "diskstats"],
  ["network", "net/dev"],
  ["pressure", "pressure/memory"],
  ["tcp", "net/snmp"],
  ["sockets", "net/tcp"],
  ["vmstat", "vmstat"],
  ["files", "sys/fs/file-nr"],
  ["raid", "mdstat"],
]) {
  test(`the probe ${name} reports only numbers in ${file}, and nothing of the reading before`, () =>
    fuzz(60, async () => {
      const procfs = writeTree(scratch(), FILES);
      const config = { ...defaultProbesConfig, probes: undefined };
      const start = () => machineProbes(config, { procfs, sysfs: procfs }).find((probe) => probe.name === name);
      const running = start();
      const whole = await readingOf(running);
      const others = Object.entries(FILES).flatMap(([path, text]) =>
        path !== file && ["tcp", "pressure"].includes(name) ? text : [],
      );
      return {
        inputs: mutated([FILES[file]], ["cpu ", "cpu7 ", "sda", ":", "total=", " blocks", "[9/1] ["]),
        found: ["$1x7", "0x$1", "$1e3", "$1 x", " $1"].map((form) =>
          Buffer.from(FILES[file].replaceAll(/\b(\d\d+)\b/g, form)),
        ),
        async check(bytes) {
          writeFileSync(join(procfs, file), bytes);
          const reading = await readingOf(running);
          expect(await readingOf(start())).toEqual(reading);
          writeFileSync(join(procfs, file), FILES[file]);
          expect(await readingOf(running)).toEqual(whole);
          if (typeof reading === "string") return false;

          const words = [bytes.toString("latin1"), ...others].join(" ").split(/[^\w.]/);
          const numbers = words
            .filter((word) => /^\d+(\.|$)/.test(word))
            .map((word) => parseFloat(/^\d+(\.\d*)?/.exec(word)[0]) * scale);
          const isWritten = (value) =>
            Number.isFinite(value) &&
            numbers.some((number) => Math.abs(number - value) <= Math.max(1, value * 1e-15) - 1e-9);
          expect(
            reading.filter(([series, , value]) => !DERIVED.test(series) && !Number.isNaN(value) && !isWritten(value)),
          ).toEqual([]);
          return true;
        },
      };
    }));
}

test("a bad line of the mount table costs no other mount", () =>
  fuzz(200, () => {
    const [table] = Object.values(
      mountinfo([
        ["8:1", "/", "ext4"],
        ["8:2", "/a\\040b/c", "xfs"],
        ["0:9", "/a", "nfs4"],
      ]),
    );
    return {
      inputs: mutatedText([table], [" - ", "/", "\\012", "/.."]),
      found: [table.replace("/a ", `${"/a".repeat(30_000)} `)],
      check(text) {
        const mounts = parseMounts(`${text}\n900 1 9:9 / /last rw - ext4 /dev/last rw\n`);
        expect(watchedMounts(mounts, defaultProbesConfig)).toContainEqual(expect.objectContaining({ path: "/last" }));
        return true;
      },
    };
  }));

test("no name that a process gives itself changes what is read of it", () =>
  fuzz(200, () => ({
    inputs: mutatedText(["nginx: worker"], [") Z 1 ", "(", ")"]),
    check(name) {
      expect(parseProcessStat(PROCESS.replace("a) b", () => name))).toEqual(parseProcessStat(PROCESS));
      return true;
    },
  })));
