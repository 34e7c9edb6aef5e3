import { randomInt } from "node:crypto";
import { HEALTH_STATUSES, type ProbeHealth } from "../../shared/node.ts";
import type { Sample } from "../../shared/series.ts";
import { Frame } from "../../shared/wire/generated/wire.js";
import { ReadingsEncoder } from "../../shared/wire/readings.ts";
import type { SegmentSpan } from "../../shared/wire/segment.ts";

/** A segment becomes one chunk of history. Longer ones compress better; shorter ones are on disk sooner. */
const SEGMENT_MS = 120_000;
const SEGMENT_BYTES = 1024 * 1024;

export interface Moment {
  samples: readonly Sample[];
  health: readonly ProbeHealth[];
  time: number;
  epoch: number;
}

/** Numbers one run's readings and encodes them as frames, in segments. */
export class Recorder {
  readonly boot = randomInt(1, 2 ** 48);
  #sequence = 0;
  #segment: { first: number; endsAt: number; size: number; encoder: ReadingsEncoder } | undefined;
  #health: readonly ProbeHealth[] | undefined;

  /** Makes the next frame a keyframe. */
  cut(): void {
    this.#segment = undefined;
  }

  record({ samples, health, time, epoch }: Moment): { span: SegmentSpan; frame: Uint8Array } {
    const sequence = ++this.#sequence;
    let segment = this.#segment;
    if (!segment || time >= segment.endsAt || segment.size >= SEGMENT_BYTES || !segment.encoder.takes(samples)) {
      // A fleet's sessions all begin when its collector starts, and their segments must not all end together.
      const endsAt = time + SEGMENT_MS - (segment ? 0 : this.boot % (SEGMENT_MS / 2));
      segment = this.#segment = { first: sequence, endsAt, size: 0, encoder: new ReadingsEncoder() };
    }
    const keyframe = segment.first === sequence;
    const { tables, readings } = segment.encoder.encode(samples);
    const frame = Frame.encode({
      boot: this.boot,
      sequence,
      segment: segment.first,
      time,
      epoch,
      tables,
      readings,
      health:
        keyframe || health !== this.#health
          ? health.map(({ probe, status, detail }) => ({ probe, detail, status: HEALTH_STATUSES.indexOf(status) }))
          : undefined,
      wall: keyframe ? Date.now() : undefined,
    }).finish();
    this.#health = health;
    segment.size += frame.length;
    return { span: { boot: this.boot, first: segment.first, last: sequence }, frame };
  }
}
