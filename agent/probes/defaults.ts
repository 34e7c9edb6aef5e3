import type { ProbesConfig } from "./config.ts";

const BESIDE_CPU = ["memory", "load", "disk", "filesystem", "network", "uptime", "power"] as const;

/** The names that `probes` in the config may list. */
export const PROBE_NAMES = ["cpu", ...BESIDE_CPU, "services", "checks"] as const;

/** The probes of the machine itself. `cores` and `scheduler` are the slower parts of `cpu`. */
export const MACHINE_PROBES = ["cpu", "cores", "scheduler", ...BESIDE_CPU] as const;

export const defaultProbesConfig: ProbesConfig = {
  interval: 1000,
  periods: {},
  allSeries: false,
  disks: { include: [], exclude: [] },
  interfaces: { include: [], exclude: [] },
  mounts: { include: [], exclude: [] },
  filesystemTypes: { include: [], exclude: [] },
};
