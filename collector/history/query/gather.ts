import type { Fact } from "../../../shared/facts/fact.ts";
import type { Labels, NodeId } from "../../../shared/node.ts";
import { Refusal } from "../../../shared/refusal.ts";
import type { Layout } from "../../../shared/series.ts";
import { byName } from "../../fleet/name-order.ts";
import { Space } from "../codec/space.ts";
import { ALL_TIME, Deriver } from "../derive.ts";
import type { Reader } from "../reader.ts";
import type { Sheet } from "../sheet.ts";
import type { Gap, SourceSeries } from "../source.ts";
import { Summary, wordCode, wordNumber } from "../summary.ts";
import { SHELVES } from "../tiers.ts";
import { turnIsOver } from "../turns.ts";
import type { Allowance } from "./allowance.ts";
import { cellsOf, type Shape } from "./entry.ts";
import { roundDown, type Layer } from "./plan.ts";

/** What is wanted of each node. */
export interface Ask extends Shape {
  fact: Fact;
  param: string | undefined;
  layers: readonly Layer[];
  stepMs: number;
}

export interface Instance {
  params: Labels;
  /** Of its probe; 0 if unknown. */
  periodMs: number;
  /** As in an `Entry`. */
  cells: Float64Array;
}

type Growing = Omit<Instance, "cells"> & { summary: Summary };
type Local = { readonly reader: Reader; readonly isClosed: boolean };

export interface Gathered {
  /** Those with readings, by parameter. */
  instances: Instance[];
  /** How many chunks could not be read. */
  damaged: number;
  /** The layers that gave points. */
  used: Layer[];
  /** Of all instances. The allowance holds them. */
  points: number;
}

export interface FromRemote {
  /** From before the local tiers of the wanted step begin. */
  older: readonly SourceSeries[];
  /** From times of which local history has lost a part. */
  lost: readonly SourceSeries[];
}

export const NOTHING_REMOTE: FromRemote = { older: [], lost: [] };

/** A sheet is used up before the next pause, so all queries share this. */
const space = new Space();
const keys = new WeakMap<Labels, string>();

function keyOf(params: Labels): string {
  if (!keys.has(params)) keys.set(params, JSON.stringify(Object.entries(params).sort(([a], [b]) => (a < b ? -1 : 1))));
  return keys.get(params)!;
}

/** Reads one fact of node after node. An instance lives on through changes of layout and from tier to tier. */
export class Gatherer {
  readonly #history: Local;
  readonly #ask: Ask;
  readonly #allowance: Allowance;
  readonly #fact: Fact;
  readonly #extremes: boolean;
  readonly #takes: (instance: { params: Labels }) => boolean;
  readonly #derivers = new WeakMap<Layout, Deriver>();
  /** Each node gets those of the one before, so that they grow only once. */
  readonly #summaries: Summary[] = [];
  #instances = new Map<string, Growing>();
  #points = 0;

  constructor(history: Local, allowance: Allowance, ask: Ask) {
    const { fact, param } = (this.#ask = ask);
    this.#history = history;
    this.#allowance = allowance;
    this.#fact = fact;
    this.#extremes = ask.bands || ask.stat !== "mean" || fact.type === "string";
    this.#takes = ({ params }) => param === undefined || params[fact.param ?? ""] === param;
  }

  /** Where the remote store has points, they take the place of layers that are coarser than the step. */
  async gather(node: NodeId, remote: FromRemote): Promise<Gathered> {
    const { layers, stepMs } = this.#ask;
    [this.#instances, this.#points] = [new Map(), 0];
    const remoteFrom = this.#addRemote(remote.older);
    const gathered: Gathered = { instances: [], damaged: 0, used: [], points: 0 };
    for (let layer of layers) {
      if (layer.stepMs > stepMs) layer = { ...layer, to: Math.min(layer.to, roundDown(remoteFrom, layer.stepMs) - 1) };
      const before = this.#points;
      if (layer.from <= layer.to) gathered.damaged += await this.#read(node, layer);
      if (this.#points > before) gathered.used.push(layer);
    }
    this.#addRemote(remote.lost.map((series) => this.#lacking(series, stepMs)));
    const paramOf = ({ params }: Instance): string => Object.values(params).join(" ");
    for (const { params, periodMs, summary } of this.#instances.values()) {
      if (summary.length > 0) gathered.instances.push({ params, periodMs, cells: cellsOf(summary, this.#ask) });
    }
    gathered.instances.sort((a, b) => byName.compare(paramOf(a), paramOf(b)));
    gathered.points = this.#points;
    return gathered;
  }

  /** Leaves out the points for which there is a local one, whose time may differ a little. */
  #lacking(series: SourceSeries, stepMs: number): SourceSeries {
    const local = this.#instances.get(keyOf(series.params));
    if (!local) return series;
    const { length, times } = local.summary;
    const apartMs = Math.max(stepMs, local.periodMs / 2);
    let at = 0;
    const points = series.points.filter(([time]) => {
      while (at < length && times[at]! <= time - apartMs) at++;
      return at === length || times[at]! >= time + apartMs;
    });
    return { ...series, points };
  }

  /** Gives the time of the first point. */
  #addRemote(remote: readonly SourceSeries[]): number {
    let first = Infinity;
    for (const { params, points } of remote) {
      const summary = this.#instances.get(keyOf(params))?.summary ?? this.#summaryOf(params, 0);
      for (const [time, value, min, max] of points) {
        const mean = typeof value === "string" ? wordNumber(wordCode(this.#fact, value), time) : value;
        if (!Number.isFinite(mean)) continue;
        summary.add(time, 1, mean, min ?? mean, max ?? mean);
        first = Math.min(first, time);
      }
    }
    this.#count();
    return first;
  }

  async #read(node: NodeId, layer: Layer): Promise<number> {
    for (const work = this.#readChunks(node, layer); ;) {
      if (turnIsOver()) await this.#pause();
      const result = this.#history.reader.together(() => work.next());
      if (result.done) return result.value;
    }
  }

  /** It yields when its turn is over, and gives how many chunks were damaged. */
  *#readChunks(node: NodeId, layer: Layer): Generator<void, number> {
    const { reader } = this.#history;
    const { chunks, open } = reader.snapshot(node, layer.tier, layer.from, layer.to);
    const gathering = { from: layer.from, to: layer.to, stepMs: layer.stepMs, extremes: this.#extremes };
    const { name: fact, probe } = this.#fact;
    const summaryOf = (params: Labels, periodMs: number): Summary => this.#summaryOf(params, periodMs);
    let damaged = 0;
    for (const chunk of chunks) {
      const range = chunk.start >= layer.from && chunk.end <= layer.to ? ALL_TIME : layer;
      const take = (sheet: Sheet): void => this.#addSheet(sheet, range, layer.stepMs);
      const isWhole =
        SHELVES[chunk.shelf]!.name === "raw"
          ? reader.readSheet(node, chunk, { probe, wanted: this.#wanted }, space.reset(), take)
          : reader.readSummaries(node, chunk, gathering, { fact, takes: this.#takes, summaryOf });
      if (!isWhole) damaged++;
      this.#count();
      if (turnIsOver()) yield;
    }
    for (const part of open) {
      const sheet = reader.openSheet(part, this.#wanted, space.reset());
      if (sheet) this.#addSheet(sheet, layer, layer.stepMs);
      this.#count();
      if (turnIsOver()) yield;
    }
    return damaged;
  }

  async #pause(): Promise<void> {
    await this.#allowance.pause();
    if (this.#history.isClosed) throw new Refusal("the collector is stopping");
  }

  readonly #wanted = (layout: Layout): readonly number[] | undefined => {
    if (layout.probe !== this.#fact.probe) return undefined;
    if (!this.#derivers.has(layout)) this.#derivers.set(layout, new Deriver(layout, [this.#fact], this.#takes));
    const { derived, places } = this.#derivers.get(layout)!;
    return derived.length > 0 ? places : undefined;
  };

  #addSheet({ times, tables }: Sheet, range: Gap, stepMs: number): void {
    for (const table of tables) {
      const deriver = this.#derivers.get(table.layout)!;
      deriver.summarise(table, times, range, { stepMs, extremes: this.#extremes }, (index) =>
        this.#summaryOf(deriver.derived[index]!.instance.params, table.layout.periodMs),
      );
    }
  }

  #summaryOf(params: Labels, periodMs: number): Summary {
    const key = keyOf(params);
    let instance = this.#instances.get(key);
    if (!instance) {
      const summary = (this.#summaries[this.#instances.size] ??= new Summary(this.#fact.type === "string")).clear();
      this.#instances.set(key, (instance = { params, periodMs, summary }));
    }
    instance.periodMs = periodMs;
    return instance.summary;
  }

  #count(): void {
    let points = 0;
    for (const { summary } of this.#instances.values()) {
      summary.settle();
      points += summary.length;
    }
    this.#allowance.hold(points - this.#points);
    this.#points = points;
  }
}
