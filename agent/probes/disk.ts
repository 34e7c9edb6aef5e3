import { join } from "node:path";
import { deviceTable } from "./device-table.ts";
import { isChosen } from "../../shared/probes/name-choice.ts";
import { ProcFile } from "./proc-file.ts";
import type { ProbeSetting, Reader } from "./readings.ts";

/** Partitions, whose traffic their disk already counts, and devices that are memory or a file. */
export const MINOR_DISKS = /^(z?ram|loop|fd|((h|s|v|xv)d|dasd)[a-z]+|.*\dp|nvme\d+c\d+n)\d+$/;

export const DISK_SERIES = ["reads", "read_sectors", "read_ms", "writes", "write_sectors", "write_ms", "busy_ms"];

const COLUMNS = [
  ["reads", "reads_merged", "read_sectors", "read_ms"],
  ["writes", "writes_merged", "write_sectors", "write_ms"],
  ["in_flight", "busy_ms", "queued_ms"],
  ["discards", "discards_merged", "discard_sectors", "discard_ms"],
  ["flushes", "flush_ms"],
].flat();

export function diskProbe(setting: ProbeSetting): Reader {
  return deviceTable(setting, new ProcFile(join(setting.procfs, "diskstats")), {
    head: /^\s*\d+\s+\d+\s+([^ \t\n]+)[ \t]/,
    label: "device",
    columns: COLUMNS,
    main: DISK_SERIES,
    wanted: (name) => isChosen(setting.config.disks, MINOR_DISKS, name),
    minor: MINOR_DISKS,
  });
}
