import * as z from "zod";
import { duration, hostRange } from "../../shared/config/fields.ts";
import { timetableSettings, type TimetableSettings } from "../timetable/settings.ts";
import { workloadManager } from "../workloads/list.ts";
import type { WorkloadManager } from "../workloads/workload.ts";

const wattage = z.number().min(0).max(1_000_000);

const watts = z
  .strictObject({
    off: wattage.default(0).describe("Switched off or suspended"),
    idle: wattage.describe("On, with nothing to do"),
    busy: wattage.optional().describe("In a class, or with all cores in use (default: as idle)"),
  })
  .transform(({ off, idle, busy = idle }) => ({ off, idle, busy }))
  .refine(({ off, idle, busy }) => off <= idle && idle <= busy, 'must not fall from "off" to "idle" to "busy"');

/** The fields of a `nodes` entry that pools and the energy report read. */
export const poolNodeSettings = {
  cores: z
    .number()
    .positive()
    .optional()
    .describe("The cores that work may request (default: as its agent reports, or 1)"),
  seats: z.int().min(1).optional().describe("How many people of a class it serves (default: 1)"),
  bootTime: duration.optional().describe("From wake signal to ready, until that has been measured (default: 2m)"),
  watts: watts.optional().describe("What it draws, where that is not measured"),
};

export type PoolNodeSettings = z.output<z.ZodObject<typeof poolNodeSettings>>;

export interface PoolSettings extends TimetableSettings {
  nodes: ReadonlySet<string>;
  wakeAhead?: number | undefined;
  idleAfter: number;
  shortestSleep: number;
  keepAwake: number;
  workloads?: WorkloadManager | undefined;
}

export type PoolsConfig = Record<string, PoolSettings>;

function refuseSharedNodes(pools: PoolsConfig, context: z.core.$RefinementCtx): PoolsConfig {
  const owners = new Map<string, string>();
  for (const [name, { nodes, keepAwake }] of Object.entries(pools)) {
    const shared = [...nodes].find((node) => owners.has(node));
    if (shared !== undefined) {
      const message = `${shared} is also in the pool "${owners.get(shared)}"; a node can be in only one`;
      context.addIssue({ code: "custom", path: [name, "nodes"], message });
    }
    if (keepAwake > nodes.size) {
      context.addIssue({ code: "custom", path: [name, "keepAwake"], message: `is more than its ${nodes.size} nodes` });
    }
    for (const node of nodes) owners.set(node, name);
  }
  return pools;
}

/** The `pools` key of the collector's config. */
export function poolsConfig(folder: string): z.ZodType<PoolsConfig> {
  const upToADay = duration.refine((ms) => ms <= 86_400_000, "must be at most 1d");
  const pool = z.strictObject({
    nodes: hostRange.describe("Node names or host ranges"),
    ...timetableSettings(folder),
    wakeAhead: upToADay.optional().describe("How long before a class its nodes are woken (default: by boot time)"),
    idleAfter: duration.prefault("5m").describe("How long a node goes unneeded before it is switched off"),
    shortestSleep: upToADay.prefault("10m").describe("A node stays on through a gap that would let it sleep for less"),
    keepAwake: z.int().min(0).default(0).describe("The least number of its nodes that stay on"),
    workloads: workloadManager(folder).optional().describe("What places work on its nodes"),
  });
  return z
    .record(z.string().min(1), pool)
    .transform(refuseSharedNodes)
    .prefault({})
    .describe("Nodes that are switched off while they are not needed, by pool");
}

/** The `energy` key of the collector's config. */
export const energyConfig = z
  .strictObject({
    pricePerKWh: z.number().min(0).optional().describe("The price of a kilowatt-hour"),
    currency: z.string().trim().min(1).max(16).optional().describe("Such as EUR; only a label"),
    co2KgPerKWh: z
      .number()
      .min(0)
      .max(5, "is in kilograms: write 380 g as 0.38")
      .optional()
      .describe("The kilograms of CO2 that one emits"),
  })
  .prefault({});

export type EnergyConfig = z.output<typeof energyConfig>;

/** The parts of the collector's config that pools read. */
export interface PoolsSetup {
  timeZone: string;
  nodes: ReadonlyMap<string, PoolNodeSettings & { protected?: boolean | undefined }>;
  pools: PoolsConfig;
  energy: EnergyConfig;
  power: { stagger: number };
}
