import { combined, difference, factsOf, isMissing, level, percent, type Formula } from "./derive.ts";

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

const availableToKernel: Formula = (placeOf) => {
  const [stated, estimated] = [bytes("MemAvailable")(placeOf), estimate(placeOf)];
  return (sample) => {
    const value = stated(sample);
    return Number.isNaN(value) ? estimated(sample) : value;
  };
};

const isEstimated = isMissing("MemAvailable_kb");
const zfsSurplus = difference(level("zfs_arc_size"), level("zfs_arc_c_min"));
const available = combined(plus(availableToKernel, zfsSurplus), total, Math.min);
const used = difference(total, available);
const swapUsed = difference(bytes("SwapTotal"), bytes("SwapFree"));

export const memoryFacts = factsOf("memory", undefined, [
  ["memory.usedPercent", "percent", "Memory that programs cannot get without swapping", combined(used, total, percent)],
  ["memory.usedBytes", "bytes", "Memory that programs cannot get without swapping", used],
  ["memory.availableBytes", "bytes", "Free memory, and caches that can be dropped", available],
  ["memory.totalBytes", "bytes", "Memory that the kernel manages", total],
  ["memory.cacheBytes", "bytes", "Buffers, page cache and reclaimable kernel memory", cache],
  ["memory.dirtyBytes", "bytes", "Data that waits to be written to disk", bytes("Dirty")],
  ["memory.estimated", "boolean", "The kernel does not say what is available, so that is estimated", isEstimated],
  ["swap.usedPercent", "percent", "Swap in use; missing without swap", combined(swapUsed, bytes("SwapTotal"), percent)],
  ["swap.usedBytes", "bytes", "Swap in use", swapUsed],
  ["swap.totalBytes", "bytes", "Size of all swap space", bytes("SwapTotal")],
]);
