import { signal } from "@preact/signals";
import type { FactValue } from "../../../shared/facts/fact.ts";
import type { Labels } from "../../../shared/node.ts";
import { messageOf } from "../../../shared/refusal.ts";
import type { LiveMessage, Reading, Readings } from "../../api/live/protocol.ts";
import type { NodeDetailJson } from "../../fleet/node-json.ts";
import type { QuerySeries } from "../../history/query.ts";
import { collectorTime, now } from "../connection.ts";
import { call } from "../session.ts";
import { chartedFacts } from "./chart-list.ts";
import { GAP_PERIODS, Timeline, type Point } from "./timeline.ts";

export interface Range {
  name: string;
  spanMs: number;
  /** 0 shows every reading. */
  stepMs: number;
}

/** A fact has at most one parameter. */
const instanceOf = (params: Labels): string => Object.values(params)[0] ?? "";

/** What the page knows of one node. Components that read it are drawn again when it changes. */
export class NodeData {
  /** `null` if there is no such node. */
  readonly detail = signal<NodeDetailJson | null | undefined>(undefined);
  readonly historyFault = signal("");
  readonly isLoading = signal(true);
  /** Counts the gaps in live readings. What was held up on the way reaches only history. */
  readonly gaps = signal(0);
  readonly #name: string;
  /** By fact. The maps change in place, and a new wrapper announces it. */
  readonly #facts = signal({
    latest: new Map<string, { readings: Reading[]; time: number; freshUntil: number }>(),
    timelines: new Map<string, Map<string, Timeline>>(),
  });
  #range: Range | undefined;

  constructor(name: string) {
    this.#name = name;
  }

  receive(message: LiveMessage): void {
    if (message.topic === "node" && message.name === this.#name) this.detail.value = message.node;
    if (message.topic === "readings" && message.node === this.#name) this.#add(message);
  }

  /** A fact's values by instance, which is "" if it has no parameter. Stale ones are left out. */
  current(fact: string): Map<string, FactValue | null> {
    const latest = this.#facts.value.latest.get(fact);
    const readings = latest && now.value <= latest.freshUntil ? latest.readings : [];
    return new Map(readings.map(({ params, value }) => [instanceOf(params), value]));
  }

  timelines(fact: string): ReadonlyMap<string, Timeline> {
    return this.#facts.value.timelines.get(fact) ?? new Map();
  }

  /** Fills the charts from history. Asking for the same range again fills their gaps. */
  async load(range: Range, signal: AbortSignal): Promise<void> {
    if (range !== this.#range) {
      this.#range = range;
      this.#facts.value = { ...this.#facts.value, timelines: new Map() };
      this.isLoading.value = true;
    }
    try {
      await Promise.all(chartedFacts.map((fact) => this.#loadFact(fact, range, signal)));
      this.historyFault.value = "";
    } catch (error) {
      if (!signal.aborted) this.historyFault.value = messageOf(error);
    }
    if (!signal.aborted) this.isLoading.value = false;
  }

  async #loadFact(fact: string, { spanMs, stepMs }: Range, signal: AbortSignal): Promise<void> {
    const query = new URLSearchParams({ fact, nodes: this.#name, since: `${spanMs}ms` });
    if (stepMs) query.set("step", `${stepMs}ms`);
    for (const { params, points } of await call<QuerySeries[]>(`/query?${query.toString()}`, undefined, signal)) {
      this.#timeline(fact, params).seed(points as Point[]);
    }
    this.#facts.value = { ...this.#facts.value };
  }

  #add({ time, periodMs, freshForMs, facts }: Readings): void {
    for (const [fact, readings] of Object.entries(facts)) {
      const silence = time - (this.#facts.value.latest.get(fact)?.time ?? time);
      if (silence > GAP_PERIODS * Math.max(periodMs, this.#range?.stepMs ?? 0)) this.gaps.value++;
      this.#facts.value.latest.set(fact, { readings, time, freshUntil: time + freshForMs });
      if (!this.#range || !chartedFacts.includes(fact)) continue;
      for (const { params, value } of readings) {
        if (typeof value === "number") this.#timeline(fact, params).add(time, value, periodMs);
      }
      const timelines = this.#facts.value.timelines.get(fact);
      const start = collectorTime() - this.#range.spanMs * 1.1;
      for (const [instance, timeline] of timelines ?? []) if (!timeline.keepFrom(start)) timelines!.delete(instance);
    }
    this.#facts.value = { ...this.#facts.value };
  }

  #timeline(fact: string, params: Labels): Timeline {
    const timelines = this.#facts.value.timelines.get(fact) ?? new Map<string, Timeline>();
    const timeline = timelines.get(instanceOf(params)) ?? new Timeline(this.#range!.stepMs);
    this.#facts.value.timelines.set(fact, timelines.set(instanceOf(params), timeline));
    return timeline;
  }
}
