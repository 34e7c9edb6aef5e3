import { join } from "node:path";
import { powerProbe } from "../power/probe.ts";
import type { ProbesConfig } from "./config.ts";
import { coresProbe } from "./cores.ts";
import { cpuProbe } from "./cpu.ts";
import { MACHINE_PROBES, type PROBE_NAMES } from "./defaults.ts";
import { diskProbe } from "./disk.ts";
import { filesystemProbe } from "./filesystem.ts";
import { loadProbe } from "./load.ts";
import { memoryProbe } from "./memory.ts";
import { networkProbe } from "./network.ts";
import type { Probe } from "./probe.ts";
import { ProcFile } from "./proc-file.ts";
import type { ProbeSetting, Reader } from "./readings.ts";
import { schedulerProbe } from "./scheduler.ts";
import { uptimeProbe } from "./uptime.ts";

type Name = (typeof MACHINE_PROBES)[number];

interface Entry {
  make: (setting: ProbeSetting) => Reader;
  /** The name under `probes` in the config that switches it on. */
  group: (typeof PROBE_NAMES)[number];
  /** It has many series, or ones that change slowly, and is read at every tenth interval. */
  slow?: true;
}

const entries: Record<Name, Entry> = {
  cpu: { make: cpuProbe, group: "cpu" },
  cores: { make: coresProbe, group: "cpu", slow: true },
  scheduler: { make: schedulerProbe, group: "cpu", slow: true },
  memory: { make: memoryProbe, group: "memory" },
  load: { make: loadProbe, group: "load" },
  disk: { make: diskProbe, group: "disk" },
  filesystem: { make: filesystemProbe, group: "filesystem" },
  network: { make: networkProbe, group: "network" },
  uptime: { make: uptimeProbe, group: "uptime" },
  power: { make: powerProbe, group: "power", slow: true },
};

function periodOf(name: Name, { interval, periods }: ProbesConfig): number {
  const usual = entries[name].slow ? Math.max(interval, Math.min(10 * interval, 60_000)) : interval;
  // Nothing runs between the agent's ticks.
  return Math.max(periods[name] ?? usual, Math.min(interval, 1000));
}

/** Loads systeminformation at the first read, so that an agent on Linux never does. */
function portableReader(name: Exclude<Name, "scheduler" | "power">, setting: ProbeSetting): Reader {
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
    return name === "scheduler" || name === "power" ? [] : [{ name, periodMs, ...portableReader(name, setting) }];
  });
}
