import type { ProbesConfig } from "./config.ts";

const BESIDE_CPU = ["memory", "load", "disk", "filesystem", "network", "uptime", "power"] as const;

/** Those that appear by themselves where a machine has the thing. */
const OPTIONAL = ["processes", "units", "cgroups", "pressure", "vmstat", "files", "tcp"] as const;
const HARDWARE = ["sensors", "rapl", "ecc", "raid", "smart", "infiniband", "gpu"] as const;

/** The names that `probes` in the config may list. */
export const PROBE_NAMES = ["cpu", ...BESIDE_CPU, ...OPTIONAL, ...HARDWARE, "services", "checks"] as const;

/** What every machine has. `cores` and `scheduler` are the slower parts of `cpu`. */
export const CORE_PROBES = ["cpu", "cores", "scheduler", ...BESIDE_CPU] as const;

/** The probes of the machine itself. The last three are switched on by `processes`, `memory` and `tcp`. */
export const MACHINE_PROBES = [...CORE_PROBES, ...OPTIONAL, ...HARDWARE, "groups", "ownContainer", "sockets"] as const;

export const defaultProbesConfig: ProbesConfig = {
  interval: 1000,
  periods: {},
  allSeries: false,
  disks: { include: [], exclude: [] },
  interfaces: { include: [], exclude: [] },
  mounts: { include: [], exclude: [] },
  filesystemTypes: { include: [], exclude: [] },
  units: { include: [], exclude: [] },
  containers: { include: [], exclude: [] },
  sensors: { include: [], exclude: [] },
  processGroups: {},
  maxSeries: 20_000,
};
