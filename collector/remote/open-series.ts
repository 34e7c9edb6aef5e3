import { freshForMs } from "../../shared/series.ts";
import type { Pick } from "./picks.ts";
import type { WriteRequest } from "./write-request.ts";

/** After this a store takes a series for ended by itself, and may refuse a marker as too old. */
const LOOKBACK_MS = 300_000;

/** Writes one node's picks, and a stale marker for each series that the store would otherwise take to go on. */
export class OpenSeries {
  /** By probe. */
  readonly #last = new Map<string, Pick>();
  readonly #node: Uint8Array;
  readonly #resolutionMs: number;

  /** `node` is its labels, encoded. */
  constructor(node: Uint8Array, resolutionMs: number) {
    this.#node = node;
    this.#resolutionMs = resolutionMs;
  }

  /** `picks` are in order of time, and are all that there are before `until`. */
  write(request: WriteRequest, picks: readonly Pick[], until: number): void {
    const runs = new Map<string, Pick[]>();
    for (const pick of picks) {
      const { probe } = pick.layout;
      const run = runs.get(probe);
      if (run?.[0]!.table === pick.table && !this.#hasLapsed(run.at(-1)!, pick.time)) run.push(pick);
      else {
        if (run) this.#writeRun(request, run);
        runs.set(probe, [pick]);
      }
    }
    for (const run of runs.values()) this.#writeRun(request, run);
    for (const last of this.#last.values()) if (this.#hasLapsed(last, until)) this.#end(request, last, until - 1);
  }

  /** Ends every series, at a time after its last sample. */
  endAll(request: WriteRequest, time: number): void {
    for (const last of this.#last.values()) this.#end(request, last, time);
  }

  #hasLapsed(last: Pick, time: number): boolean {
    return time - last.time > this.#resolutionMs + freshForMs(last.layout);
  }

  /** Writes picks that share a table. */
  #writeRun(request: WriteRequest, run: readonly Pick[]): void {
    const first = run[0]!;
    const before = this.#valuesBefore(request, first);
    for (const [place, metric] of first.table.metrics.entries()) {
      let open = before !== undefined && !Number.isNaN(before[place]);
      let begun = false;
      for (const { time, values } of run) {
        const present = !Number.isNaN(values[place]);
        if (!present && !open) continue;
        if (!begun) request.begin(metric, this.#node, run.length);
        begun = true;
        request.sample(time, values[place]!);
        open = present;
      }
      if (begun) request.end();
    }
    this.#last.set(first.layout.probe, run.at(-1)!);
  }

  /** The last values of the series that go on with this pick, in its order. The others are ended. */
  #valuesBefore(request: WriteRequest, pick: Pick): number[] | undefined {
    const last = this.#last.get(pick.layout.probe);
    if (!last) return undefined;
    if (this.#hasLapsed(last, pick.time)) {
      if (pick.time - last.time < LOOKBACK_MS) this.#end(request, last, last.time + this.#resolutionMs);
      return undefined;
    }
    if (last.table === pick.table) return last.values;
    const kept = new Set(pick.table.metrics.map(({ key }) => key));
    const values = new Map(last.table.metrics.map(({ key }, place) => [key, last.values[place]!]));
    this.#end(request, last, pick.time, kept);
    return pick.table.metrics.map(({ key }) => values.get(key) ?? NaN);
  }

  #end(request: WriteRequest, last: Pick, time: number, kept?: ReadonlySet<string>): void {
    this.#last.delete(last.layout.probe);
    for (const [place, metric] of last.table.metrics.entries()) {
      if (Number.isNaN(last.values[place]) || kept?.has(metric.key)) continue;
      request.begin(metric, this.#node, 1);
      request.sample(time, NaN);
      request.end();
    }
  }
}
