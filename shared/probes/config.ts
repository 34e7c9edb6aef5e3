import * as z from "zod";
import { duration } from "../config/fields.ts";
import { formatDuration } from "../duration.ts";
import { defaultProbesConfig as defaults, MACHINE_PROBES, PROBE_NAMES } from "./defaults.ts";
import type { NameChoice } from "./name-choice.ts";

export interface ProbesConfig {
  interval: number;
  probes?: (typeof PROBE_NAMES)[number][];
  periods: Partial<Record<(typeof MACHINE_PROBES)[number], number>>;
  allSeries: boolean;
  disks: NameChoice;
  interfaces: NameChoice;
  mounts: NameChoice;
  filesystemTypes: NameChoice;
  units: NameChoice;
  containers: NameChoice;
  sensors: NameChoice;
  processGroups: Record<string, ProcessGroup>;
  maxSeries: number;
}

/** A process belongs to a group if it matches a pattern of each list that is not empty. */
export interface ProcessGroup {
  names: string[];
  commandLines: string[];
}

const period = duration.refine((ms) => ms >= 100 && ms <= 86_400_000, { error: "must be from 100ms to 1d" });

const patterns = z.array(z.string().min(1).max(4096)).max(1000).default([]);

const choice = z.strictObject({
  include: patterns.describe("Names to watch although they are left out by default. * stands for any text."),
  exclude: patterns.describe("Names to leave out, unless they are included. * stands for any text."),
});

const processGroup = z
  .strictObject({
    names: patterns.describe("Command names, as `ps -o comm` shows them. * stands for any text."),
    commandLines: patterns.describe("Whole command lines, with spaces between the words. * stands for any text."),
  })
  .refine(({ names, commandLines }) => names.length + commandLines.length > 0, {
    error: 'needs "names" or "commandLines"',
  });

/** The probes' keys of the agent's config file. */
export const probesConfig = {
  interval: period.prefault(formatDuration(defaults.interval)).describe("How often the main probes are read"),
  probes: z.array(z.enum(PROBE_NAMES)).optional().describe("The only probes to run. Default: all."),
  periods: z
    .strictObject(
      Object.fromEntries(MACHINE_PROBES.map((name) => [name, period.optional().describe("That probe's period")])),
    )
    .default(defaults.periods)
    .describe("How often single probes are read"),
  allSeries: z.boolean().default(defaults.allSeries).describe("Also send the kernel's counters that no fact uses"),
  disks: choice.default(defaults.disks).describe("Block devices, by name"),
  interfaces: choice.default(defaults.interfaces).describe("Network interfaces, by name"),
  mounts: choice.default(defaults.mounts).describe("Filesystems, by mount point"),
  filesystemTypes: choice.default(defaults.filesystemTypes).describe("Filesystems, by type"),
  units: choice.default(defaults.units).describe("systemd units, by full name"),
  containers: choice.default(defaults.containers).describe("Containers, by name or by the first 12 digits of the id"),
  sensors: choice.default(defaults.sensors).describe("Temperature sensors and fans, as CHIP/LABEL"),
  processGroups: z
    .record(z.string().min(1).max(64), processGroup)
    .refine((groups) => Object.keys(groups).length <= 100, { error: "can have at most 100 groups" })
    .default(defaults.processGroups)
    .describe("Sets of processes to count and measure, by a name of your choice"),
  maxSeries: z
    .int()
    .min(100)
    .max(50_000)
    .default(defaults.maxSeries)
    .describe("The most series of this node, past which its largest probes are left out"),
};
