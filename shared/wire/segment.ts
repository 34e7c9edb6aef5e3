import type { Sample } from "../series.ts";
import { ByteReader } from "./bytes.ts";
import { withFieldLimit } from "./field-limit.ts";
import { Frame } from "./generated/wire.js";
import { ReadingsDecoder } from "./readings.ts";

/** Names a keyframe and the frames after it. Segments are what agents spool and the collector stores and acknowledges. */
export interface SegmentSpan {
  readonly boot: number;
  /** The sequence numbers of its first and last frames. */
  readonly first: number;
  readonly last: number;
}

/** Decodes a segment's bytes, which are its encoded frames, each behind its length. It throws at damage. */
export function* readSegment(bytes: Uint8Array): Generator<{ frame: Frame; samples: Sample[] }> {
  const decoder = new ReadingsDecoder();
  for (const reader = new ByteReader(bytes); !reader.done;) {
    const frame = Frame.decode(withFieldLimit(reader.delimited()));
    yield { frame, samples: decoder.decode(frame) };
  }
}
