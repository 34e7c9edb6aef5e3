import type { Labels } from "../../shared/node.ts";
import { MOST_SERIES_PER_PROBE, type Series } from "../../shared/series.ts";
import type { ProbesConfig } from "../../shared/probes/config.ts";
import type { Probe, Reading } from "./probe.ts";
import type { ProcFile } from "./proc-file.ts";

/** What every probe of the machine is made from. */
export interface ProbeSetting {
  name: string;
  periodMs: number;
  config: ProbesConfig;
  procfs: string;
  sysfs: string;
  /** /proc/stat, which several probes read. */
  stat: ProcFile;
}

/** The part of a probe that differs from one to the next. */
export type Reader = Pick<Probe, "read" | "close">;

type Named = Pick<ProbeSetting, "name" | "periodMs">;

export function blank({ name, periodMs }: Named, series: Series[]): Reading {
  return { layout: { probe: name, periodMs, series }, values: new Float64Array(series.length).fill(NaN) };
}

/** A reading, still to be filled in, of series that the machine has once. */
export function plainReading(setting: Named, names: readonly string[]): Reading {
  return blank(
    setting,
    names.map((name) => ({ name })),
  );
}

const MOST_INSTANCES = 1024;

/** The reading of a probe that has the same series for each of several things, such as disks. */
export class InstanceReading {
  /** How many instances it has room for. */
  readonly limit: number;
  reading: Reading;
  readonly #setting: Named;
  readonly #names: readonly string[];
  readonly #totals: readonly string[];
  #instances: string;

  /** `totals` are series that the machine has once. They come after those of the instances. */
  constructor(setting: Named, names: readonly string[], totals: readonly string[] = []) {
    this.#totals = totals;
    this.#setting = setting;
    this.#names = names;
    this.limit = Math.min(MOST_INSTANCES, Math.floor(MOST_SERIES_PER_PROBE / names.length));
    this.#instances = "[]";
    this.reading = plainReading(setting, totals);
  }

  /** Lays out the first `limit` of the instances. The layout stays the same object for as long as they do. */
  arrange(instances: readonly Labels[]): Reading {
    const kept = instances.slice(0, this.limit);
    const text = JSON.stringify(kept);
    if (text !== this.#instances) {
      this.#instances = text;
      const series = kept.flatMap((labels) => this.#names.map((name) => ({ name, labels })));
      this.reading = blank(this.#setting, [...series, ...this.#totals.map((name) => ({ name }))]);
    }
    this.reading.failure =
      instances.length > this.limit
        ? `there are more than the limit of ${this.limit}, and the rest are not watched; exclude some in the config`
        : undefined;
    return this.reading;
  }

  /** Lays out instances and fills in their values, which are in the order of the series' names. */
  fill(rows: readonly (readonly [Labels, readonly number[]])[], totals: readonly number[] = []): Reading {
    const reading = this.arrange(rows.map(([labels]) => labels));
    rows.slice(0, this.limit).forEach(([, values], row) => reading.values.set(values, row * this.#names.length));
    reading.values.set(totals, reading.values.length - totals.length);
    return reading;
  }
}

/** The first few of some things that are unwell, as a reading's failure. */
export function failureOf(names: readonly string[], trouble: string): string | undefined {
  const more = names.length > 5 ? ` and ${names.length - 5} more` : "";
  return names.length > 0 ? `${trouble} ${names.slice(0, 5).join(", ")}${more}` : undefined;
}
