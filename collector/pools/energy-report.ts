import { z } from "zod";
import type { EnergyConfig } from "./config.ts";
import { addTo, emptyTally, type Tally } from "./energy-book.ts";
import { byName } from "../fleet/name-order.ts";

const SOURCES = ["configured", "rapl", "ipmi"] as const;

const amount = z.number().nullable();
const energyRow = z.object({
  name: z.string(),
  onHours: z.number(),
  offHours: z.number(),
  /** The collector was away, or could not tell whether the node was on. No energy is counted for it. */
  unknownHours: z.number(),
  /** On or off, with no watts configured or measured. */
  hoursWithoutWatts: z.number(),
  usedKWh: amount,
  /** The parts of `usedKWh`, by where their watts came from. */
  sources: z.partialRecord(z.enum(SOURCES), z.number()),
  savedKWh: amount,
  cost: amount,
  savedCost: amount,
  co2Kg: amount,
  savedCo2Kg: amount,
});
export const energySchema = z
  .object({
    /** Local dates, both included. */
    from: z.iso.date(),
    to: z.iso.date(),
    currency: z.string().nullable(),
    rows: z.array(energyRow),
    total: energyRow,
  })
  .describe("An amount that nothing is known of is null");
export type EnergyRow = z.infer<typeof energyRow>;
export type EnergyReport = z.infer<typeof energySchema>;

function rowOf(name: string, tally: Tally, { pricePerKWh, co2KgPerKWh }: EnergyConfig): EnergyRow {
  const parts = SOURCES.map((source) => [source, tally[`${source}Wh`] / 1000] as const).filter(([, kWh]) => kWh > 0);
  // The two sides are added up in different orders.
  const isRated = parts.length > 0 || tally.onMs + tally.offMs - tally.unratedMs >= 1;
  const usedKWh = isRated ? parts.reduce((sum, [, kWh]) => sum + kWh, 0) : null;
  const savedKWh = isRated || tally.savedWh > 0 ? tally.savedWh / 1000 : null;
  const at = (kWh: number | null, rate: number | undefined): number | null =>
    kWh === null || rate === undefined ? null : kWh * rate;
  return {
    name,
    onHours: tally.onMs / 3_600_000,
    offHours: tally.offMs / 3_600_000,
    unknownHours: tally.unknownMs / 3_600_000,
    hoursWithoutWatts: tally.unratedMs / 3_600_000,
    usedKWh,
    sources: Object.fromEntries(parts),
    savedKWh,
    cost: at(usedKWh, pricePerKWh),
    savedCost: at(savedKWh, pricePerKWh),
    co2Kg: at(usedKWh, co2KgPerKWh),
    savedCo2Kg: at(savedKWh, co2KgPerKWh),
  };
}

export function energyReport(
  sums: ReadonlyMap<string, Tally>,
  days: { from: string; to: string },
  config: EnergyConfig,
): EnergyReport {
  const rows = [...sums].map(([key, sum]) => rowOf(key || "(no pool)", sum, config));
  rows.sort((a, b) => byName.compare(a.name, b.name));
  const total = rowOf("total", [...sums.values()].reduce(addTo, emptyTally()), config);
  return { ...days, currency: config.currency ?? null, rows, total };
}
