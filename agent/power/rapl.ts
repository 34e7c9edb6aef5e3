import { join } from "node:path";
import { raplGrowth } from "../../shared/facts/machine/rapl.ts";
import { namesIn, textOf } from "./files.ts";

interface Zone {
  counter: string;
  wrapsAt: number;
  last: number;
}

/** The platform's zone holds all others. A package holds its cores and graphics, but not the memory. */
function zonesIn(powercap: string): Zone[] {
  const all = (namesIn(powercap) ?? [])
    .filter((entry) => entry.startsWith("intel-rapl:"))
    .map((entry) => ({ folder: join(powercap, entry), name: textOf(join(powercap, entry, "name")) ?? "" }));
  const platform = all.filter(({ name }) => name === "psys").slice(0, 1);
  return (platform.length > 0 ? platform : all.filter(({ name }) => /^(package-|dram$)/.test(name))).map(
    ({ folder }) => ({
      counter: join(folder, "energy_uj"),
      wrapsAt: Number(textOf(join(folder, "max_energy_range_uj"))),
      last: NaN,
    }),
  );
}

/** Gives a function that counts millijoules from its first call, or NaN. */
export function energyMeter(sysfs: string): () => number {
  let zones: Zone[] | undefined;
  let microjoules = 0;
  let readAt = 0;
  return () => {
    const elapsedMs = performance.now() - readAt;
    readAt += elapsedMs;
    zones ??= zonesIn(join(sysfs, "class/powercap"));
    let whole = zones.length > 0;
    for (const zone of zones) {
      const value = Number(textOf(zone.counter) || NaN);
      const growth = raplGrowth(value - zone.last, zone.wrapsAt, elapsedMs);
      zone.last = value;
      if (Number.isNaN(growth)) whole = false;
      else microjoules += growth;
    }
    return whole ? Math.round(microjoules / 1000) : NaN;
  };
}
