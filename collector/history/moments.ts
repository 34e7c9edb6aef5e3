import type { Sample } from "../../shared/series.ts";
import { emptySample } from "../../shared/wire/readings.ts";
import { loadRow, type Sheet } from "./sheet.ts";

/** What a node read at one time. The next moment may overwrite the samples, so copy what you keep. */
export interface Moment {
  /** Whole Unix ms by the collector's clock. */
  time: number;
  samples: readonly Sample[];
}

/** A sheet's frames from `from` to `to` that have samples. */
export function* momentsOf({ times, tables }: Sheet, from: number, to: number): Generator<Moment, undefined> {
  const readers = tables.map((table) => ({ table, row: 0, sample: emptySample(table.layout) }));
  for (let frame = 0; frame < times.length; frame++) {
    const time = times[frame]!;
    const samples: Sample[] = [];
    for (const reader of readers) {
      if (reader.row === reader.table.frames.length || reader.table.frames[reader.row] !== frame) continue;
      if (time >= from && time <= to) {
        loadRow(reader.table, reader.row, reader.sample);
        samples.push(reader.sample);
      }
      reader.row++;
    }
    if (samples.length > 0) yield { time, samples };
  }
}

/** Merges the moments of sheets, which overlap where late data has filled a gap. */
export class MomentQueue {
  #heads: { next: Moment | undefined; rest: Iterator<Moment, undefined> }[] = [];

  add(moments: Iterator<Moment, undefined>): void {
    this.#heads.push({ next: moments.next().value, rest: moments });
  }

  /** Takes out the moments before a time, in order. */
  *before(time: number): Generator<Moment> {
    while ((this.#heads = this.#heads.filter(({ next }) => next)).length > 0) {
      const head = this.#heads.reduce((first, other) => (other.next!.time < first.next!.time ? other : first));
      if (head.next!.time >= time) return;
      yield head.next!;
      head.next = head.rest.next().value;
    }
  }
}
