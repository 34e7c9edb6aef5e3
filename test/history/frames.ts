import type { Sample } from "../../shared/series.ts";
import { ByteWriter } from "../../shared/wire/bytes.ts";
import { Frame } from "../../shared/wire/generated/wire.js";
import { ReadingsEncoder } from "../../shared/wire/readings.ts";

/** The bytes of a segment, as an agent would send these frames. */
export function segmentBytes(frames: Iterable<{ time: number; samples: readonly Sample[] }>): Buffer {
  const encoder = new ReadingsEncoder();
  const writer = new ByteWriter();
  let sequence = 0;
  for (const { time, samples } of frames) {
    writer.delimited(
      Frame.encode({ boot: 7, sequence: ++sequence, segment: 1, time, ...encoder.encode(samples) }).finish(),
    );
  }
  return writer.view();
}
