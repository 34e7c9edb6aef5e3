import type { Labels } from "../node.ts";
import type { Layout, Sample } from "../series.ts";

export type FactValue = number | boolean | string;

/** Many samples of one series, a row for each. */
export interface SeriesRows {
  values: Float64Array;
  deltas: Float64Array;
}

/** Writes a fact's readings into `into`, from the rows that begin at `first`. */
export type ComputeRows = (series: SeriesRows, elapsedMs: Float64Array, first: number, into: Float64Array) => void;

/** For a fact that is its series' value, divided by `unit`. */
export function valueRows(unit = 1): ComputeRows {
  return ({ values }, _, first, into) => {
    if (unit === 1) into.set(values.subarray(first, first + into.length));
    else for (let at = 0; at < into.length; at++) into[at] = values[first + at]! / unit;
  };
}

/** One fact of one thing on a node, such as how full /home is. */
export interface FactInstance {
  /** Such as `{ mount: "/home" }`; empty for a fact that a node has once. */
  readonly params: Labels;
  /** `undefined` is a missing reading, never zero. */
  read(sample: Sample): FactValue | undefined;
  /** For hot loops, a number's formula without the wrapping: whatever is not finite is missing. */
  readonly compute?: ((sample: Sample) => number) | undefined;
  /** The same for many samples at a go, if it reads exactly one series. History saves a call for each sample by it. */
  readonly computeRows?: ComputeRows | undefined;
  /** The places of all the series that it reads, so that history decodes no others. Without it, any may be read. */
  readonly places?: readonly number[] | undefined;
}

export interface FactDescription {
  readonly name: string;
  readonly type: "number" | "boolean" | "string";
  /** Such as `percent`, `bytes`, `bytes/s` or `seconds`; empty if it has none. */
  readonly unit: string;
  readonly description: string;
  /** The parameter that tells its instances apart, if a node can have several. */
  readonly param?: string;
  /** Every value of a fact of type `string`. */
  readonly values?: readonly string[];
}

/** How a fact derives from a probe's raw series. Rules, queries and the live view all read it through this. */
export interface Fact extends FactDescription {
  readonly probe: string;
  /** Finds the fact's instances among a layout's series, once for all the samples of that layout. */
  bind(layout: Layout): FactInstance[];
}
