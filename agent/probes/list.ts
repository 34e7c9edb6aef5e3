import { join } from "node:path";
import { powerProbe } from "../power/probe.ts";
import type { ProbesConfig } from "../../shared/probes/config.ts";
import { coresProbe } from "./cores.ts";
import { cpuProbe } from "./cpu.ts";
import { MACHINE_PROBES, type CORE_PROBES, type PROBE_NAMES } from "../../shared/probes/defaults.ts";
import { diskProbe } from "./disk.ts";
import { filesystemProbe } from "./filesystem.ts";
import { loadProbe } from "./load.ts";
import { memoryProbe } from "./memory.ts";
import { networkProbe } from "./network.ts";
import { optionalProbes } from "./optional.ts";
import type { Probe } from "./probe.ts";
import { ProcFile } from "./proc-file.ts";
import type { ProbeSetting, Reader } from "./readings.ts";
import { schedulerProbe } from "./scheduler.ts";
import { uptimeProbe } from "./uptime.ts";

type Name = (typeof MACHINE_PROBES)[number];
type CoreName = (typeof CORE_PROBES)[number];

export interface Entry {
  make: (setting: ProbeSetting) => Reader;
  /** The name under `probes` in the config that switches it on. */
  group: (typeof PROBE_NAMES)[number];
  /** It has many series, or ones that change slowly, and is read only once in this many intervals. */
  slow?: number;
}

const core: Record<CoreName, Entry> = {
  cpu: { make: cpuProbe, group: "cpu" },
  cores: { make: coresProbe, group: "cpu", slow: 10 },
  scheduler: { make: schedulerProbe, group: "cpu", slow: 10 },
  memory: { make: memoryProbe, group: "memory" },
  load: { make: loadProbe, group: "load" },
  disk: { make: diskProbe, group: "disk" },
  filesystem: { make: filesystemProbe, group: "filesystem" },
  network: { make: networkProbe, group: "network" },
  uptime: { make: uptimeProbe, group: "uptime" },
  power: { make: powerProbe, group: "power", slow: 10 },
};

const entries: Record<Name, Entry> = { ...core, ...optionalProbes };

function periodOf(name: Name, { interval, periods }: ProbesConfig): number {
  const { slow = 1 } = entries[name];
  const usual = Math.max(interval, Math.min(slow * interval, Math.max(60, slow) * 1000));
  // Nothing runs between the agent's ticks.
  return Math.max(periods[name] ?? usual, Math.min(interval, 1000));
}

type PortableName = Exclude<CoreName, "scheduler" | "power">;

const isPortable = (name: Name): name is PortableName => name in core && name !== "scheduler" && name !== "power";

/** Loads systeminformation at the first read, so that an agent on Linux never does. */
function portableReader(name: PortableName, setting: ProbeSetting): Reader {
  let reader: Reader | undefined;
  return { read: async () => (reader ??= (await import("./portable.ts")).portableProbes[name](setting)).read() };
}

/** The machine's probes that the config asks for. Nothing is opened until they are read. */
export function machineProbes(
  config: ProbesConfig,
  { procfs, sysfs }: { procfs: string; sysfs: string },
  platform: NodeJS.Platform = process.platform,
): Probe[] {
  const hasProcfs = platform === "linux" || procfs !== "/proc";
  const stat = new ProcFile(join(procfs, "stat"));
  return MACHINE_PROBES.flatMap((name): Probe[] => {
    if (config.probes && !config.probes.includes(entries[name].group)) return [];
    // systeminformation repeats its last answer when it is asked again within half a second.
    const periodMs = Math.max(periodOf(name, config), hasProcfs ? 0 : 1000);
    const setting = { name, periodMs, config, procfs, sysfs, stat };
    if (hasProcfs) return [{ name, periodMs, ...entries[name].make(setting) }];
    return isPortable(name) ? [{ name, periodMs, ...portableReader(name, setting) }] : [];
  });
}
