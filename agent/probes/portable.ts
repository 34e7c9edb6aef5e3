// The same series as from /proc, for systems that have none. What a system does not count is a missing reading.
import { cpus, loadavg, uptime } from "node:os";
import { disksIO } from "systeminformation/disks-io";
import { fsSize } from "systeminformation/fs-size";
import { mem } from "systeminformation/mem";
import { networkStats } from "systeminformation/network-stats";
import { CPU_MODES } from "../../shared/facts/machine/cpu.ts";
import { MEMORY_SERIES } from "../../shared/facts/machine/memory.ts";
import type { Labels } from "../../shared/node.ts";
import type { ProbesConfig } from "../../shared/probes/config.ts";
import { CPU_SERIES } from "./cpu.ts";
import { DISK_SERIES, MINOR_DISKS } from "./disk.ts";
import { FILESYSTEM_SERIES } from "./filesystem.ts";
import { LOAD_SERIES } from "./load.ts";
import { isWatched } from "./mounts.ts";
import { isChosen } from "../../shared/probes/name-choice.ts";
import { MINOR_INTERFACES, NETWORK_SERIES } from "./network.ts";
import { InstanceReading, plainReading, type ProbeSetting, type Reader } from "./readings.ts";
import { UPTIME_SERIES } from "./uptime.ts";

type Values = Record<string, number | null | undefined>;
type Maker = (setting: ProbeSetting) => Reader;

const inOrder = (names: readonly string[], values: Values): number[] => names.map((name) => values[name] ?? NaN);

function single(names: readonly string[], read: () => Values | Promise<Values>): Maker {
  return (setting) => {
    const reading = plainReading(setting, names);
    return {
      async read() {
        reading.values.set(inOrder(names, await read()));
        return reading;
      },
    };
  };
}

function several(names: readonly string[], read: (config: ProbesConfig) => Promise<[Labels, Values][]>): Maker {
  return (setting) => {
    const instances = new InstanceReading(setting, names);
    return {
      read: async () =>
        instances.fill((await read(setting.config)).map(([labels, values]) => [labels, inOrder(names, values)])),
    };
  };
}

/** systeminformation has only the change since its last call, whoever made it, so this reads its source. */
function coreTicks(): Record<string, number>[] {
  return cpus().map(({ times: ms }) => ({
    user: ms.user / 10,
    nice: ms.nice / 10,
    system: ms.sys / 10,
    idle: ms.idle / 10,
    irq: ms.irq / 10,
  }));
}

export const portableProbes = {
  cpu: single(CPU_SERIES, () => {
    const cores = coreTicks();
    const total = (mode: string): number => cores.reduce((sum, core) => sum + (core[mode] ?? NaN), 0);
    return { ...Object.fromEntries(CPU_MODES.map((mode) => [mode, total(mode)])), cores: cores.length };
  }),
  cores: several(CPU_MODES, async () => coreTicks().map((ticks, core) => [{ core: String(core) }, ticks])),
  memory: single(MEMORY_SERIES, async () => {
    const { total, free, available, swaptotal, swapfree } = await mem();
    return {
      MemTotal_kb: total / 1024,
      MemFree_kb: free / 1024,
      MemAvailable_kb: available / 1024,
      SwapTotal_kb: swaptotal / 1024,
      SwapFree_kb: swapfree / 1024,
    };
  }),
  // systeminformation gives only one load figure, already divided by the cores.
  load: single(LOAD_SERIES, () => {
    const [one, five, fifteen] = loadavg().map((average) => Math.round(average * 100));
    return { one, five, fifteen, cores: cpus().length };
  }),
  disk: several(DISK_SERIES, async (config) =>
    ((await disksIO())?.disks ?? [])
      .filter(({ name }) => isChosen(config.disks, MINOR_DISKS, name))
      .map((disk) => [
        { device: disk.name },
        { reads: disk.rIO, writes: disk.wIO, read_sectors: disk.rx / 512, write_sectors: disk.wx / 512 },
      ]),
  ),
  filesystem: several(FILESYSTEM_SERIES, async (config) =>
    (await fsSize())
      .filter(({ mount, type }) => isWatched({ path: mount, type }, config))
      .map((each) => [
        { mount: each.mount, device: each.fs, type: each.type },
        {
          size_kb: each.size / 1024,
          free_kb: (each.size - each.used) / 1024,
          available_kb: each.available / 1024,
          inodes: each.inodes,
          inodes_free: (each.inodes ?? NaN) - (each.inodesUsed ?? NaN),
          read_only: each.rw === null ? NaN : Number(!each.rw),
          stuck: 0,
        },
      ]),
  ),
  network: several(NETWORK_SERIES, async (config) =>
    (await networkStats("*"))
      // The library answers with zeros when its tool fails, and the next real figure would then be a spike.
      .filter((each) => each.rx_bytes + each.tx_bytes > 0)
      .filter(({ iface }) => isChosen(config.interfaces, MINOR_INTERFACES, iface))
      .map((each) => [
        { device: each.iface },
        {
          receive_bytes: each.rx_bytes,
          receive_packets: each.rx_packets,
          receive_errs: each.rx_errors,
          receive_drop: each.rx_dropped,
          transmit_bytes: each.tx_bytes,
          transmit_packets: each.tx_packets,
          transmit_errs: each.tx_errors,
          transmit_drop: each.tx_dropped,
        },
      ]),
  ),
  uptime: single(UPTIME_SERIES, () => ({ seconds: Math.floor(uptime()) })),
};
