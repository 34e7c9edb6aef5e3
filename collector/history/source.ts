import type { Fact } from "../../shared/facts/fact.ts";
import type { Labels, NodeId } from "../../shared/node.ts";

export interface SourceQuery {
  fact: Fact;
  /** A few dozen at most. A query of more nodes asks several times. */
  nodes: readonly { id: NodeId; name: string }[];
  /** Unix ms, both included. With a step, they are the first and last ms of whole steps. */
  from: number;
  to: number;
  /** Steps are counted from 1970, and a point has the time of its step's start. Without it, every reading is a point. */
  stepMs?: number | undefined;
  /** Only the instance with this value of the fact's parameter. */
  param?: string | undefined;
  /** An answer with more points is refused, so a source may stop once it has more. */
  mostPoints: number;
  /** Aborts when the client leaves or the query's time is up. */
  signal: AbortSignal;
}

/**
 * The mean of a step's readings, and the least and greatest if they are known. True and false are 1 and 0, and a fact of
 * words gives the step's last one. A gap has no point.
 */
export type SourcePoint = readonly [time: number, value: number | string, min?: number, max?: number];

export interface SourceSeries {
  node: NodeId;
  params: Labels;
  /** In order of time. */
  points: readonly SourcePoint[];
}

/** Unix ms, both included. */
export interface Gap {
  from: number;
  to: number;
}

/** A store that a query asks for the times that local history no longer has at the wanted step. */
export interface QuerySource {
  /** Times in which it may have readings that local history has lost, from the earliest. */
  readonly gaps: readonly Gap[];
  /** One entry for each node and instance that has readings. If it rejects, the answer says what is lacking. */
  read(query: SourceQuery): Promise<SourceSeries[]>;
}
