export interface ChartSpec {
  title: string;
  unit: string;
  /** The axis reaches at least this high, so that noise near zero does not look like a storm. */
  leastTop: number;
  /** Each line's fact, by its name in the legend. */
  lines: Record<string, string>;
  /** Left out while the node has no such readings. */
  optional?: boolean;
  /** An instance that is shown at first only if there is no other. */
  lastChoice?: string;
}

export const charts: ChartSpec[] = [
  {
    title: "CPU",
    unit: "percent",
    leastTop: 100,
    lines: { busy: "cpu.busyPercent", system: "cpu.systemPercent", "I/O wait": "cpu.iowaitPercent" },
  },
  { title: "Memory", unit: "percent", leastTop: 100, lines: { used: "memory.usedPercent", swap: "swap.usedPercent" } },
  { title: "Load", unit: "", leastTop: 1, lines: { "1 min": "load.one", "5 min": "load.five" } },
  {
    title: "Network",
    unit: "bytes/s",
    leastTop: 4096,
    lastChoice: "lo",
    lines: { in: "network.receiveBytesPerSecond", out: "network.transmitBytesPerSecond" },
  },
  {
    title: "Disk I/O",
    unit: "bytes/s",
    leastTop: 65_536,
    lines: { read: "disk.readBytesPerSecond", write: "disk.writeBytesPerSecond" },
  },
  {
    title: "Disk space",
    unit: "percent",
    leastTop: 100,
    lines: { used: "filesystem.usedPercent", inodes: "filesystem.inodesUsedPercent" },
  },
  {
    title: "Check latency",
    unit: "seconds",
    leastTop: 0.01,
    lines: { latency: "check.latencySeconds" },
    optional: true,
  },
];

export const chartedFacts = charts.flatMap(({ lines }) => Object.values(lines));
