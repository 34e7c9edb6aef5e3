import type { KnownFact } from "../facts.ts";

export interface ChartSpec {
  title: string;
  unit: string;
  /** The axis reaches at least this high, so that noise near zero does not look like a storm. */
  leastTop: number;
  /** Each line's fact, by its name in the legend. */
  lines: Record<string, string>;
  /** Its first line gets its forecast drawn over it. */
  forecasts?: boolean;
  /** Left out unless the node has such readings. */
  optional?: boolean;
  /** An instance that is shown at first only if there is no other. */
  lastChoice?: string;
  /** The address added it. */
  isExtra?: boolean;
}

const charts: ChartSpec[] = [
  {
    title: "CPU",
    unit: "percent",
    leastTop: 100,
    lines: { busy: "cpu.busyPercent", system: "cpu.systemPercent", "I/O wait": "cpu.iowaitPercent" },
  },
  { title: "Memory", unit: "percent", leastTop: 100, lines: { used: "memory.usedPercent", swap: "swap.usedPercent" } },
  { title: "Load", unit: "", leastTop: 1, lines: { "1 min": "load.one", "5 min": "load.five" }, forecasts: true },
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
  {
    title: "Pressure",
    unit: "percent",
    leastTop: 10,
    lines: { CPU: "pressure.cpuPercent", memory: "pressure.memoryPercent", "I/O": "pressure.ioPercent" },
    optional: true,
  },
  { title: "Temperature", unit: "celsius", leastTop: 80, lines: { sensor: "temperature.celsius" }, optional: true },
  {
    title: "GPU",
    unit: "percent",
    leastTop: 100,
    lines: { busy: "gpu.busyPercent", memory: "gpu.memoryUsedPercent" },
    optional: true,
  },
  { title: "Power", unit: "watts", leastTop: 10, lines: { "processors and memory": "power.watts" }, optional: true },
];

const MOST_EXTRA = 8;

/** The charts that the address adds, and then those of the usual ones whose facts the collector has. */
export function chartsOf(catalogue: ReadonlyMap<string, KnownFact>, extra: readonly string[]): ChartSpec[] {
  const added = extra.slice(0, MOST_EXTRA).flatMap((name): ChartSpec[] => {
    const fact = catalogue.get(name);
    if (!fact || fact.type === "string") return [];
    const leastTop = fact.unit === "seconds" ? 0.001 : 1;
    return [{ title: name, unit: fact.unit, leastTop, lines: { value: name }, isExtra: true }];
  });
  return [...added, ...charts.filter(({ lines }) => Object.values(lines).every((name) => catalogue.has(name)))];
}
