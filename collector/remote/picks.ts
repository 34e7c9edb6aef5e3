import type { Layout, Sample } from "../../shared/series.ts";
import type { Moment } from "../history/moments.ts";
import type { Table } from "../metrics/table.ts";

/** Enough for a slow round. After a longer wait, picks come from history. */
const KEPT_MS = 30_000;
/** A frame this much later than due may mean that one is missing. */
const SLACK_MS = 700;

/** One sample of one probe that goes to the store, with a value for each metric of its table. */
export interface Pick {
  time: number;
  layout: Layout;
  table: Table;
  values: number[];
}

export interface Thinning {
  resolutionMs: number;
  tableOf(layout: Layout): Table;
}

/** Picks each probe's first sample in each interval of the resolution, so live and stored readings give the same. */
export class Picker {
  picks: Pick[] = [];
  readonly #thinning: Thinning;
  readonly #intervals = new Map<string, number>();

  constructor(thinning: Thinning) {
    this.#thinning = thinning;
  }

  add(time: number, samples: Moment["samples"]): void {
    const interval = Math.floor(time / this.#thinning.resolutionMs);
    for (const sample of samples) {
      const { layout } = sample;
      if (interval <= (this.#intervals.get(layout.probe) ?? -Infinity)) continue;
      this.#intervals.set(layout.probe, interval);
      const table = this.#thinning.tableOf(layout);
      this.picks.push({ time, layout, table, values: table.read(sample) });
    }
  }
}

/** The recent picks from an unbroken run of a node's live frames, which spare reading them back from history. */
export class LiveRun {
  /** The times of its first and last frames. */
  readonly began: number;
  last: number;
  /** It holds every pick from this time on. */
  since: number;
  readonly #picker: Picker;
  #periodMs = Infinity;

  constructor(thinning: Thinning, time: number) {
    this.#picker = new Picker(thinning);
    this.began = time;
    this.last = time - 1;
    this.since = Math.ceil(time / thinning.resolutionMs) * thinning.resolutionMs;
  }

  follows(time: number): boolean {
    return time >= this.last && time <= this.last + this.#periodMs + SLACK_MS;
  }

  add(time: number, samples: readonly Sample[]): void {
    this.last = time;
    for (const { layout } of samples) this.#periodMs = Math.min(this.#periodMs, Math.max(1000, layout.periodMs));
    this.#picker.add(time, samples);
    if (this.#picker.picks[0] && this.#picker.picks[0].time < time - KEPT_MS) this.forget(time - KEPT_MS);
  }

  /** Hands over the picks from `from` to just before `until`, and forgets them. */
  take(from: number, until: number): Pick[] {
    const picks = this.#picker.picks.filter(({ time }) => time >= from && time < until);
    this.forget(until);
    return picks;
  }

  forget(until: number): void {
    this.#picker.picks = this.#picker.picks.filter(({ time }) => time >= until);
    this.since = Math.max(this.since, until);
  }
}
