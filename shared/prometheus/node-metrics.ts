// The machine's raw series under node_exporter's names, labels and units, so that its dashboards and alerts apply.
// Each conversion uses the same arithmetic as node_exporter, which makes the values equal to the last bit.
import { SECTOR_BYTES } from "../facts/machine/disk.ts";
import type { Labels } from "../node.ts";
import type { Layout, Sample, Series } from "../series.ts";
import { hardwareLabels, hardwareMetrics, raplMetric } from "./hardware-metrics.ts";
import { fromHundredths, fromKb, fromThousandths, type Convert, type Metric } from "./metric.ts";
import { cgroupMetric, systemMetrics } from "./system-metrics.ts";
import type { MetricFamily, MetricPoint } from "./text.ts";

const fromSectors: Convert = (raw) => raw * SECTOR_BYTES;

const fixed = new Map<string, Metric>(
  Object.entries({
    ...systemMetrics,
    ...hardwareMetrics,
    "cpu cores": ["wakeherd_cpu_cores", "Logical cores that are online."],
    "scheduler ctxt": ["node_context_switches_total", "Switches between tasks."],
    "scheduler btime": ["node_boot_time_seconds", "When the machine booted, in Unix time."],
    "scheduler processes": ["node_forks_total", "Processes and threads started."],
    "scheduler procs_running": ["node_procs_running", "Threads that are running or ready to."],
    "scheduler procs_blocked": ["node_procs_blocked", "Threads that are waiting for I/O."],
    "memory zfs_arc_size": ["node_zfs_arc_size", "Bytes in the ZFS cache."],
    "memory zfs_arc_c_min": ["node_zfs_arc_c_min", "Bytes below which the ZFS cache does not shrink."],
    "load one": ["node_load1", "Load average over one minute.", fromHundredths],
    "load five": ["node_load5", "Load average over five minutes.", fromHundredths],
    "load fifteen": ["node_load15", "Load average over fifteen minutes.", fromHundredths],
    "uptime seconds": ["wakeherd_uptime_seconds", "Time since the machine booted."],
    "disk reads": ["node_disk_reads_completed_total", "Completed reads."],
    "disk reads_merged": ["node_disk_reads_merged_total", "Reads joined to a neighbour."],
    "disk read_sectors": ["node_disk_read_bytes_total", "Data read.", fromSectors],
    "disk read_ms": ["node_disk_read_time_seconds_total", "Summed time of reads.", fromThousandths],
    "disk writes": ["node_disk_writes_completed_total", "Completed writes."],
    "disk writes_merged": ["node_disk_writes_merged_total", "Writes joined to a neighbour."],
    "disk write_sectors": ["node_disk_written_bytes_total", "Data written.", fromSectors],
    "disk write_ms": ["node_disk_write_time_seconds_total", "Summed time of writes.", fromThousandths],
    "disk in_flight": ["node_disk_io_now", "Requests under way."],
    "disk busy_ms": ["node_disk_io_time_seconds_total", "Time with a request under way.", fromThousandths],
    "disk queued_ms": ["node_disk_io_time_weighted_seconds_total", "Summed time of all requests.", fromThousandths],
    "disk discards": ["node_disk_discards_completed_total", "Completed discards."],
    "disk discards_merged": ["node_disk_discards_merged_total", "Discards joined to a neighbour."],
    "disk discard_sectors": ["node_disk_discarded_sectors_total", "Sectors discarded."],
    "disk discard_ms": ["node_disk_discard_time_seconds_total", "Summed time of discards.", fromThousandths],
    "disk flushes": ["node_disk_flush_requests_total", "Completed flushes."],
    "disk flush_ms": ["node_disk_flush_requests_time_seconds_total", "Summed time of flushes.", fromThousandths],
    "filesystem size_kb": ["node_filesystem_size_bytes", "Size.", fromKb],
    "filesystem free_kb": ["node_filesystem_free_bytes", "Free space, with root's reserve.", fromKb],
    "filesystem available_kb": ["node_filesystem_avail_bytes", "Free space, without root's reserve.", fromKb],
    "filesystem inodes": ["node_filesystem_files", "Inodes."],
    "filesystem inodes_free": ["node_filesystem_files_free", "Free inodes."],
    "filesystem read_only": ["node_filesystem_readonly", "1 if it is read-only."],
    "filesystem stuck": ["wakeherd_filesystem_stuck", "1 if it does not answer."],
  } satisfies Record<string, Metric>),
);

const labelNames = new Map([
  ["core", "cpu"],
  ["mount", "mountpoint"],
  ["type", "fstype"],
]);

/** Names come from agents, so nothing in them may end a line or a name. */
const safe = (name: string): string => name.replaceAll(")", "").replaceAll(/\W/g, "_");

function metricOf(probe: string, { name, labels = {} }: Series): Metric | undefined {
  const known = fixed.get(`${probe} ${name}`);
  if (known) return known;
  if (probe === "cgroups") return cgroupMetric("unit" in labels ? "unit" : "container", name);
  if (probe === "ownContainer") return cgroupMetric("own_container", name);
  if (probe === "rapl" && name === "microjoules") return raplMetric(labels.zone);
  if (probe === "cores" && name.startsWith("guest")) {
    const mode = name === "guest" ? "user" : "nice";
    return ["node_cpu_guest_seconds_total", "Time that each core ran guests.", fromHundredths, { mode }];
  }
  if (probe === "cores") {
    return ["node_cpu_seconds_total", "Time of each core in each mode.", fromHundredths, { mode: name }];
  }
  if (probe === "network") return [`node_network_${safe(name)}_total`, "A counter of /proc/net/dev."];
  if (probe !== "memory") return undefined;
  const help = "A line of /proc/meminfo.";
  const metric = `node_memory_${safe(name)}`;
  return name.endsWith("_kb") ? [metric.replace(/kb$/, "bytes"), help, fromKb] : [metric, help];
}

interface Translation {
  family: MetricFamily;
  labels: Labels;
  convert: Convert | undefined;
}

export function nodeMetric(probe: string, series: Series): Translation | undefined {
  const metric = metricOf(probe, series);
  if (!metric) return undefined;
  const [name, help, convert, moreLabels] = metric;
  const renamed = Object.entries(series.labels ?? {}).map(([key, value]) => [labelNames.get(key) ?? safe(key), value]);
  const labels = {
    ...(hardwareLabels(probe, series.labels ?? {}) ?? (Object.fromEntries(renamed) as Labels)),
    ...moreLabels,
  };
  return { family: { name, help, type: name.endsWith("_total") ? "counter" : "gauge" }, labels, convert };
}

const translations = new WeakMap<Layout, (Translation | undefined)[]>();

/** The points of a sample from one of the machine's probes. Any other sample has none. */
export function nodeMetrics({ layout, values }: Sample): MetricPoint[] {
  let known = translations.get(layout);
  if (!known) translations.set(layout, (known = layout.series.map((series) => nodeMetric(layout.probe, series))));
  return known.flatMap((each, index) => {
    const raw = values[index]!;
    if (!each || Number.isNaN(raw)) return [];
    return { family: each.family, labels: each.labels, value: each.convert?.(raw) ?? raw };
  });
}
