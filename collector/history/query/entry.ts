import { meanOf, type Summary } from "../summary.ts";
import type { QuerySeries } from "./answer-schema.ts";

export const STATS = ["mean", "min", "max"] as const;

export interface Shape {
  /** What a point's value is, of the readings in its step. */
  stat: (typeof STATS)[number];
  /** Each point also has the least and the greatest reading. */
  bands: boolean;
}

/** A series of an answer before it is written out. */
export interface Entry {
  head: Omit<QuerySeries, "points">;
  /** Each point's time and value, and with bands its minimum and maximum. */
  cells: Float64Array;
}

export const widthOf = ({ bands }: Pick<Shape, "bands">): number => (bands ? 4 : 2);

function statOf(summary: Summary, at: number, stat: Shape["stat"]): number {
  if (stat === "max" || summary.isWords) return summary.maxima[at]!;
  return stat === "min" ? summary.minima[at]! : meanOf(summary, at);
}

export function cellsOf(summary: Summary, shape: Shape): Float64Array {
  const { length, times, minima, maxima } = summary;
  const cells = new Float64Array(widthOf(shape) * length);
  for (let at = 0, cell = 0; at < length; at++) {
    cells[cell++] = times[at]!;
    cells[cell++] = statOf(summary, at, shape.stat);
    if (!shape.bands) continue;
    cells[cell++] = minima[at]!;
    cells[cell++] = maxima[at]!;
  }
  return cells;
}
