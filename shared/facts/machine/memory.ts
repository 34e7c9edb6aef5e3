import { combined, difference, factsOf, isMissing, level, percent, valueAt, type Formula } from "./derive.ts";

/** Lines of /proc/meminfo. The total comes first. */
export const MEMORY_SERIES = [
  "MemTotal_kb",
  "MemFree_kb",
  "MemAvailable_kb",
  "Buffers_kb",
  "Cached_kb",
  "SwapTotal_kb",
  "SwapFree_kb",
  "Dirty_kb",
  "Shmem_kb",
  "SReclaimable_kb",
];

/** The size of the ZFS cache, and the size below which it does not shrink, in bytes. */
export const ZFS_SERIES = ["zfs_arc_size", "zfs_arc_c_min"];

const bytes = (line: string): Formula => level(`${line}_kb`, 1024);
const total = bytes("MemTotal");
const plus = (first: Formula, second: Formula): Formula => combined(first, second, (a, b) => a + (b || 0));
const cache = plus(plus(bytes("Cached"), bytes("Buffers")), bytes("SReclaimable"));

/** For kernels before 3.14. Shared memory is counted in `Cached`, but cannot be dropped. */
const estimate = plus(
  bytes("MemFree"),
  combined(cache, bytes("Shmem"), (cached, shared) => Math.max(0, cached - (shared || 0))),
);

// Rules read the shares of memory and swap for every node each second, so these are one function each, not a chain.
const usedPercent = ofMemory("percent");
const used = ofMemory("used");
const available = ofMemory("available");

function ofMemory(wanted: "available" | "used" | "percent"): Formula {
  return (placeOf) => {
    const [all, stated] = [placeOf("MemTotal_kb"), placeOf("MemAvailable_kb")];
    const [zfsSize, zfsFloor] = [placeOf("zfs_arc_size"), placeOf("zfs_arc_c_min")];
    const estimated = estimate(placeOf);
    return (sample) => {
      const whole = 1024 * valueAt(sample, all);
      const toKernel = 1024 * valueAt(sample, stated);
      const zfsSurplus = Math.max(0, valueAt(sample, zfsSize) - valueAt(sample, zfsFloor)) || 0;
      const free = Math.min(whole, (Number.isNaN(toKernel) ? estimated(sample) : toKernel) + zfsSurplus);
      if (wanted === "available") return free;
      return wanted === "used" ? whole - free : percent(whole - free, whole);
    };
  };
}

const swapUsedPercent: Formula = (placeOf) => {
  const [all, free] = [placeOf("SwapTotal_kb"), placeOf("SwapFree_kb")];
  return (sample) => percent(valueAt(sample, all) - valueAt(sample, free), valueAt(sample, all));
};

const swapUsed = difference(bytes("SwapTotal"), bytes("SwapFree"));
const isEstimated = isMissing("MemAvailable_kb");

export const memoryFacts = factsOf("memory", undefined, [
  ["memory.usedPercent", "percent", "Memory that programs cannot get without swapping", usedPercent],
  ["memory.usedBytes", "bytes", "Memory that programs cannot get without swapping", used],
  ["memory.availableBytes", "bytes", "Free memory, and caches that can be dropped", available],
  ["memory.totalBytes", "bytes", "Memory that the kernel manages", total],
  ["memory.cacheBytes", "bytes", "Buffers, page cache and reclaimable kernel memory", cache],
  ["memory.dirtyBytes", "bytes", "Data that waits to be written to disk", bytes("Dirty")],
  ["memory.estimated", "boolean", "The kernel does not say what is available, so that is estimated", isEstimated],
  ["swap.usedPercent", "percent", "Swap in use; missing without swap", swapUsedPercent],
  ["swap.usedBytes", "bytes", "Swap in use", swapUsed],
  ["swap.totalBytes", "bytes", "Size of all swap space", bytes("SwapTotal")],
]);
