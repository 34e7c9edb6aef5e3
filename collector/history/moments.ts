import type { Sample } from "../../shared/series.ts";
import { readSegment } from "../../shared/wire/segment.ts";

/** What a node read at one time. The next moment may overwrite the samples, so copy what you keep. */
export interface Moment {
  /** Whole Unix ms by the collector's clock. */
  time: number;
  samples: readonly Sample[];
}

export function* momentsOf(segment: Uint8Array, offsetMs: number): Generator<Moment> {
  for (const { frame, samples } of readSegment(segment)) yield { time: Math.round(frame.time + offsetMs), samples };
}
