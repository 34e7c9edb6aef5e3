import { combined, factsOf, growthAt, percent, perSecond, type Formula } from "./derive.ts";

/** The kernel counts in these, whatever the device's own sector size. */
export const SECTOR_BYTES = 512;

const busy: Formula = (placeOf) => {
  const place = placeOf("busy_ms");
  return (sample) => percent(growthAt(sample, place), sample.elapsedMs);
};

function latency(time: string, requests: string): Formula {
  return combined(perSecond(time), perSecond(requests), (ms, count) => ms / count / 1000);
}

export const diskFacts = factsOf("disk", "device", [
  ["disk.readBytesPerSecond", "bytes/s", "Data read", perSecond("read_sectors", SECTOR_BYTES)],
  ["disk.writeBytesPerSecond", "bytes/s", "Data written", perSecond("write_sectors", SECTOR_BYTES)],
  ["disk.readsPerSecond", "1/s", "Completed reads", perSecond("reads")],
  ["disk.writesPerSecond", "1/s", "Completed writes", perSecond("writes")],
  ["disk.busyPercent", "percent", "Time with at least one request under way", busy],
  ["disk.readLatencySeconds", "seconds", "Mean time of a read; missing without reads", latency("read_ms", "reads")],
  [
    "disk.writeLatencySeconds",
    "seconds",
    "Mean time of a write; missing without writes",
    latency("write_ms", "writes"),
  ],
]);
