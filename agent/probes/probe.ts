import type { Layout } from "../../shared/series.ts";

export interface Reading {
  layout: Layout;
  /** In the layout's order; NaN is a missing reading. The probe may reuse the array. */
  values: Float64Array;
  /** For counters above 2^53: the exact value less the rounded one in `values`. */
  remainders?: Float64Array;
  /** Counters that are new in the layout stood at zero at the last run, so they have a rate at once. */
  newFromZero?: boolean;
  /** Set when what the probe watches is unwell. A probe that is itself broken throws. */
  failure?: string;
}

/** The reading of a probe whose subject the machine does not have. It gives no sample and no health. */
export const NOTHING: Reading = { layout: { probe: "", periodMs: 1, series: [] }, values: new Float64Array(0) };

export interface Probe {
  readonly name: string;
  readonly periodMs: number;
  read(): Reading | Promise<Reading>;
  /** For a probe that learns of changes between its runs: calling `changed` has it read and sent at once. */
  watch?(changed: () => void): void;
  close?(): void;
}
