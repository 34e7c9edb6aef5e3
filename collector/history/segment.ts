import type { NodeId } from "../../shared/node.ts";
import type { SegmentSpan } from "../../shared/wire/segment.ts";

/** A segment as the collector received it: whole, or cut short by a break and to be replayed whole later. */
export interface ReceivedSegment extends SegmentSpan {
  readonly node: NodeId;
  /** Added to a frame's time, it gives Unix ms by the collector's clock. */
  readonly offsetMs: number;
  /** For `readSegment`. They are known to decode. */
  readonly bytes: Uint8Array;
}

/** The frames of a segment that are not stored yet. */
export interface UnstoredPart extends Pick<ReceivedSegment, "bytes" | "offsetMs"> {
  /** How many frames at its start are. */
  readonly skipped: number;
}
