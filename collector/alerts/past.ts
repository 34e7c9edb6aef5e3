import type { NodeId } from "../../shared/node.ts";
import type { Sample } from "../../shared/series.ts";

/** All that rules need of history. */
export interface PastSamples {
  samples(
    node: NodeId,
    probes: ReadonlySet<string>,
    from: number,
    to: number,
  ): AsyncIterable<{ time: number; samples: readonly Sample[] }>;
}
