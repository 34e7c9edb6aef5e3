import { signal, type Signal } from "@preact/signals";
import type { FactValue } from "../../../shared/facts/fact.ts";
import type { Labels } from "../../../shared/node.ts";
import type { LiveMessage, Reading, Readings } from "../../api/live/protocol.ts";
import type { NodeDetailJson } from "../../fleet/node-json.ts";
import type { QuerySeries } from "../../history/query.ts";
import { api, faultOf } from "../api.ts";
import { collectorTime, now } from "../connection.ts";
import { route } from "../route.ts";
import type { Range } from "./range.ts";
import { GAP_PERIODS, Timeline, type Point } from "./timeline.ts";

interface FactData {
  latest?: { readings: Reading[]; time: number; freshUntil: number };
  /** The time that `lines` are for. Without one, the fact is not charted. */
  range?: Range;
  /** Of a crowded fact, the one instance that is charted. */
  only?: string;
  /** By instance. It changes in place, and a new wrapper announces that. */
  lines: Map<string, Timeline>;
  /** The lines of the range before, which stand in until history has answered. */
  standIns?: Map<string, Timeline>;
}

/** A fact has at most one parameter. */
const instanceOf = (params: Labels): string => Object.values(params)[0] ?? "";

/** A node may have thousands of scraped or pushed metrics, so only the one that the address names is charted. */
export const isCrowded = (fact: string): boolean => fact.startsWith("metric.");

function lineOf({ lines, range }: FactData, params: Labels): Timeline {
  const instance = instanceOf(params);
  if (!lines.has(instance)) lines.set(instance, new Timeline(range!.stepMs));
  return lines.get(instance)!;
}

/** What the page knows of one node. A component that reads a fact is drawn again when that fact changes. */
export class NodeData {
  /** `null` if there is no such node. */
  readonly detail = signal<NodeDetailJson | null | undefined>(undefined);
  readonly historyFault = signal("");
  /** Counts the gaps in live readings. What was held up on the way reaches only history. */
  readonly gaps = signal(0);
  readonly #name: string;
  readonly #facts = new Map<string, Signal<FactData>>();

  constructor(name: string) {
    this.#name = name;
  }

  receive(message: LiveMessage): void {
    if (message.topic === "node" && message.name === this.#name) this.detail.value = message.node;
    if (message.topic === "readings" && message.node === this.#name) this.#add(message);
  }

  /** A fact's values by instance, which is "" if it has no parameter. Stale ones are left out. */
  current(fact: string): Map<string, FactValue | null> {
    const { latest } = this.#of(fact).value;
    const readings = latest && now.value <= latest.freshUntil ? latest.readings : [];
    return new Map(readings.map(({ params, value }) => [instanceOf(params), value]));
  }

  timelines(fact: string): ReadonlyMap<string, Timeline> {
    const { standIns, lines } = this.#of(fact).value;
    return standIns ?? lines;
  }

  isLoading(fact: string): boolean {
    const { range, standIns } = this.#of(fact).value;
    return !range || standIns !== undefined;
  }

  /** Fills the charts from history. Asking for the same range again fills their gaps. */
  async load(facts: readonly string[], range: Range, signal: AbortSignal): Promise<void> {
    try {
      const remarks = await Promise.all(facts.map((fact) => this.#loadFact(fact, range, signal)));
      this.historyFault.value = remarks.find(Boolean) ?? "";
    } catch (error) {
      if (!signal.aborted) this.historyFault.value = `History could not be loaded: ${faultOf(error)}`;
    }
  }

  #of(fact: string): Signal<FactData> {
    if (!this.#facts.has(fact)) this.#facts.set(fact, signal({ lines: new Map() }));
    return this.#facts.get(fact)!;
  }

  async #loadFact(fact: string, range: Range, signal: AbortSignal): Promise<string | undefined> {
    const data = this.#of(fact);
    const { latest, lines, standIns } = data.value;
    if (data.value.range !== range) data.value = { latest, range, lines: new Map(), standIns: standIns ?? lines };
    const only = isCrowded(fact) ? (route.value.params.get(fact) ?? "") : undefined;
    data.value.only = only;
    const { spanMs, end, stepMs } = range;
    const time = end === undefined ? { since: `${spanMs}ms` } : { since: end - spanMs, until: end };
    const query = {
      fact,
      nodes: this.#name,
      param: only && `series=${only}`,
      ...time,
      ...(stepMs > 0 && { step: `${stepMs}ms`, bands: true }),
    };
    try {
      const all = only === "" ? [] : await api<QuerySeries[]>("/query", { query, signal });
      for (const { params, points, coarse } of all) lineOf(data.value, params).seed(points as Point[], coarse);
      const lack =
        all.find(({ incomplete }) => incomplete)?.incomplete ??
        (all.some(({ damaged }) => damaged) && "some of it is damaged");
      return lack ? `History is incomplete: ${lack}` : undefined;
    } finally {
      if (!signal.aborted) data.value = { ...data.value, standIns: undefined };
    }
  }

  #add({ time, periodMs, freshForMs, facts }: Readings): void {
    for (const [fact, readings] of Object.entries(facts)) {
      const data = this.#of(fact);
      const { latest, range, lines, only } = data.value;
      if (range && time <= (range.end ?? Infinity)) {
        if (time - (latest?.time ?? time) > GAP_PERIODS * Math.max(periodMs, range.stepMs)) this.gaps.value++;
        for (const { params, value } of readings) {
          if (only !== undefined && instanceOf(params) !== only) continue;
          if (value !== null && typeof value !== "string")
            lineOf(data.value, params).add(time, Number(value), periodMs);
        }
        const start = (range.end ?? collectorTime()) - range.spanMs * 1.1;
        for (const [instance, line] of lines) if (!line.keepFrom(start)) lines.delete(instance);
      }
      data.value = { ...data.value, latest: { readings, time, freshUntil: time + freshForMs } };
    }
  }
}
