import type { Labels } from "./node.ts";

/** One raw quantity as the kernel counts it, such as ticks or bytes. Rates and percentages are facts, derived later. */
export interface Series {
  readonly name: string;
  readonly labels?: Labels;
}

/** The series of one probe, in the order of its values. A probe keeps the same object until its series change. */
export interface Layout {
  readonly probe: string;
  readonly periodMs: number;
  readonly series: readonly Series[];
}

/** One run of one probe. Its maker may overwrite the arrays on that probe's next run, so copy what you keep. */
export interface Sample {
  readonly layout: Layout;
  /** Whole numbers where possible, which travel as small deltas. NaN is a missing reading. */
  readonly values: Float64Array;
  /** The change since the probe's last run: exact also above 2^53, negative after a fall, NaN without a last value. */
  readonly deltas: Float64Array;
  /** Whole milliseconds since the probe's last run, or 0 if there was none. */
  elapsedMs: number;
}

export const MOST_SERIES_PER_PROBE = 10_000;

/** How long a sample speaks for the present. */
export function freshForMs(layout: Layout): number {
  return 3 * layout.periodMs + 2000;
}
