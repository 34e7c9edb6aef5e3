import { instancesOf } from "../../shared/facts/catalogue.ts";
import type { Labels, NodeId } from "../../shared/node.ts";
import type { Moment } from "../history/moments.ts";
import type { Gap, QuerySource, SourcePoint, SourceQuery, SourceSeries } from "../history/source.ts";
import { nextTurn, turnIsOver } from "../history/turns.ts";
import { entryFor, rawSeries, rawValue, type Dictionary, type Entry } from "./dictionary.ts";
import type { NodeKeys } from "./node-keys.ts";
import { Rebuilder, type Track } from "./rebuild.ts";
import type { StoreApi, StoredSeries } from "./store-api.ts";

/** An answer is parsed at a stroke, so ranges are cut to give about this many samples. */
const SAMPLES_PER_ANSWER = 50_000;
const FIRST_SLICE = 60;
/** Stores refuse more than 11,000 steps. */
const LONGEST_SLICE = 10_000;
/** A long step is worked out from about this many samples, so that a year takes no longer than a week. */
const SAMPLES_PER_STEP = 12;

/** The points of one instance, from readings in order of time. */
class Steps {
  readonly points: SourcePoint[] = [];
  #count = 0;

  /** Says whether the reading made a new point. With `band`, points have the least and greatest reading. */
  add(time: number, value: number | string, band: boolean): boolean {
    const last = this.points.at(-1);
    const isNew = last?.[0] !== time;
    const [, mean, min, max] = (isNew ? [time, 0, Infinity, -Infinity] : this.points.pop()) as number[];
    this.#count = isNew ? 1 : this.#count + 1;
    if (typeof value === "string") this.points.push([time, value]);
    else {
      const next = mean! + (value - mean!) / this.#count;
      this.points.push(band ? [time, next, Math.min(min!, value), Math.max(max!, value)] : [time, next]);
    }
    return isNew;
  }
}

/** Answers queries from the remote store. */
export class RemoteSource implements QuerySource {
  readonly gaps: readonly Gap[];
  readonly #api: StoreApi;
  readonly #dictionary: Dictionary;
  readonly #keys: NodeKeys;
  readonly #resolutionMs: number;

  constructor(api: StoreApi, dictionary: Dictionary, keys: NodeKeys, resolutionMs: number, gaps: readonly Gap[]) {
    this.gaps = gaps;
    this.#api = api;
    this.#dictionary = dictionary;
    this.#keys = keys;
    this.#resolutionMs = resolutionMs;
  }

  async read(query: SourceQuery): Promise<SourceSeries[]> {
    const { fact, from, to, stepMs, param } = query;
    const thinning = Math.floor((stepMs ?? 0) / SAMPLES_PER_STEP / this.#resolutionMs);
    const everyMs = thinning >= 3 ? thinning * this.#resolutionMs : undefined;
    const found = new Map<string, { node: NodeId; params: Labels; steps: Steps }>();
    let points = 0;
    for await (const [node, { time, samples }] of this.#moments(query, everyMs)) {
      if (time < from || time > to) continue;
      for (const instance of instancesOf(fact, samples[0]!.layout)) {
        const { params } = instance;
        const name = params[fact.param ?? ""] ?? "";
        const reading = param === undefined || name === param ? instance.read(samples[0]!) : undefined;
        if (reading === undefined) continue;
        const key = `${node} ${name}`;
        if (!found.has(key)) found.set(key, { node, params, steps: new Steps() });
        const value = typeof reading === "string" ? reading : Number(reading);
        const band = stepMs !== undefined && everyMs === undefined;
        if (found.get(key)!.steps.add(time - (time % (stepMs ?? 1)), value, band)) points++;
      }
      if (points > query.mostPoints) break;
    }
    return [...found.values()].map(({ node, params, steps }) => ({ node, params, points: steps.points }));
  }

  async *#moments(query: SourceQuery, everyMs: number | undefined): AsyncGenerator<[NodeId, Moment]> {
    const { fact, from, to, signal } = query;
    const around = this.#dictionary.entriesFor(fact);
    const names = [...new Set(around.map(({ metric }) => metric))];
    if (names.length === 0) return;
    const entries = new Map(names.map((name) => [name, [] as Entry[]]));
    for (const entry of around) entries.get(entry.metric)!.push(entry);
    const owners = this.#keys.owners(query.nodes.map(({ id }) => id));
    const selector = `{__name__=~"${names.join("|")}",instance_id=~"${[...owners.keys()].join("|")}"}`;
    const spacingMs = everyMs ?? this.#resolutionMs;
    const rebuilders = new Map(query.nodes.map(({ id }) => [id, new Rebuilder(fact.probe, spacingMs)]));

    // The first rate needs the sample before it.
    const periodMs = around.reduce((longest, entry) => Math.max(longest, entry.periodMs), spacingMs);
    let after = from - 1 - 2 * Math.ceil(periodMs / spacingMs) * spacingMs;
    let series = names.length * query.nodes.length;
    for (let slice = FIRST_SLICE; after < to;) {
      const end = Math.min(to, after + slice * spacingMs);
      const answer = await (everyMs
        ? this.#api.thinned(selector, after, Math.max(end, after + everyMs), everyMs, signal)
        : this.#api.samples(selector, after, end, signal));
      const tracks = new Map<NodeId, Track[]>(query.nodes.map(({ id }) => [id, []]));
      for (const stored of answer) {
        const entry = entryFor(entries.get(stored.metric["__name__"] ?? "") ?? [], stored.metric);
        const node = owners.get(stored.metric.instance_id ?? "");
        if (entry?.probe === fact.probe && node !== undefined) tracks.get(node)!.push(trackOf(entry, stored));
        if (turnIsOver()) await nextTurn();
      }
      for (const [node, ofNode] of tracks) {
        for (const moment of rebuilders.get(node)!.moments(ofNode)) {
          yield [node, moment];
          if (turnIsOver()) await nextTurn();
        }
      }
      after = end;
      series = Math.max(series, answer.length);
      slice = Math.min(Math.ceil(SAMPLES_PER_ANSWER / series), 8 * slice, LONGEST_SLICE);
    }
  }
}

function trackOf(entry: Entry, { metric, values }: StoredSeries): Track {
  const track: Track = { series: rawSeries(entry, metric), periodMs: entry.periodMs, times: [], values: [] };
  for (const [seconds, text] of values) {
    // VictoriaMetrics shows stale markers.
    if (!Number.isFinite(Number(text))) continue;
    track.times.push(Math.round(seconds * 1000));
    track.values.push(rawValue(entry, Number(text)));
  }
  return track;
}
