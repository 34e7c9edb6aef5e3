import { MOST_SERIES_PER_PROBE } from "../../shared/series.ts";
import { CORE_PROBES, defaultProbesConfig } from "../../shared/probes/defaults.ts";

/** Alerts, repairs and the power switch rest on these. Each has a limit of its own, and none is ever left out. */
const ESSENTIAL = new Set<string>([...CORE_PROBES, "services", "checks", "agent"]);

/**
 * Keeps a node's series within its limit by leaving out whole probes, the largest first. A part of a probe would be a
 * wrong sum or half a histogram, and the largest is nearly always the one that has run away.
 */
export class SeriesBudget {
  /** How many series are sent, and how many are left out. */
  tally = { series: 0, dropped_series: 0 };
  #limit = defaultProbesConfig.maxSeries;
  readonly #claims = new Map<string, number>();
  readonly #leftOut = new Set<string>();

  setLimit(limit: number): void {
    this.#limit = limit;
    this.#share();
  }

  /** Throws, with the reason, if there is no room for this probe's series. */
  claim(probe: string, series: number): void {
    if (this.#claims.get(probe) !== series) {
      this.#claims.set(probe, series);
      this.#share();
    }
    if (series > MOST_SERIES_PER_PROBE)
      throw new Error(`it has more than the limit of ${MOST_SERIES_PER_PROBE} series`);
    if (this.#leftOut.has(probe)) {
      throw new Error(
        `its series would take the node past its limit of ${this.#limit}; narrow it, or raise "maxSeries"`,
      );
    }
  }

  release(probe: string): void {
    if (this.#claims.delete(probe)) this.#share();
  }

  #share(): void {
    const rank = ([probe, series]: [string, number]): number => (ESSENTIAL.has(probe) ? -1 : series);
    this.tally = { series: 0, dropped_series: 0 };
    this.#leftOut.clear();
    for (const [probe, series] of [...this.#claims].sort((a, b) => rank(a) - rank(b))) {
      const hasRoom = ESSENTIAL.has(probe) || series === 0 || this.tally.series + series <= this.#limit;
      if (hasRoom && series <= MOST_SERIES_PER_PROBE) this.tally.series += series;
      else {
        this.tally.dropped_series += series;
        this.#leftOut.add(probe);
      }
    }
  }
}
