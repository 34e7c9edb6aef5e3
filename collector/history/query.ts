import { instancesOf } from "../../shared/facts/catalogue.ts";
import type { Fact, FactInstance } from "../../shared/facts/fact.ts";
import type { Labels, NodeId } from "../../shared/node.ts";
import { Refusal } from "../../shared/refusal.ts";
import type { Layout } from "../../shared/series.ts";
import type { History } from "./history.ts";
import { Points, type Point } from "./points.ts";
import { nextTurn, turnIsOver } from "./turns.ts";

const MOST_POINTS = 2_000_000;
const POINTS_PER_BATCH = 4096;

export interface Query {
  fact: Fact;
  nodes: readonly { id: NodeId; name: string }[];
  /** Unix ms, both included. */
  from: number;
  to: number;
  /** Without it, every reading is a point. */
  stepMs?: number;
  /** Only the instance with this value of the fact's parameter. */
  param?: string;
}

export interface QuerySeries {
  node: string;
  fact: string;
  params: Labels;
  unit: string;
  /** How many of the node's chunks in the range could not be read, if any. */
  damaged?: number;
  points: Point[];
}

interface Gathered {
  params: Labels;
  points?: Points;
}

/** One node's instances of the fact that have readings, sorted by parameter. `count` hears of each new point. */
async function gather(history: History, query: Query, node: NodeId, count: () => void, signal?: AbortSignal) {
  const { fact, from, to, stepMs, param } = query;
  const paramOf = ({ params }: { params: Labels }): string => params[fact.param ?? ""] ?? "";
  // An instance lives on through changes of layout, such as another filesystem being mounted.
  const byParams = new Map<string, Gathered>();
  const bind = (layout: Layout): { instance: FactInstance; series: Gathered }[] =>
    instancesOf(fact, layout)
      .filter((instance) => param === undefined || paramOf(instance) === param)
      .map((instance) => {
        const key = JSON.stringify(instance.params);
        if (!byParams.has(key)) byParams.set(key, { params: instance.params });
        return { instance, series: byParams.get(key)! };
      });

  const bound = new Map<Layout, ReturnType<typeof bind>>();
  let damaged = 0;
  for await (const stretch of history.stretches(node, new Set([fact.probe]), from, to)) {
    if (signal?.aborted) throw new Refusal("the query was called off");
    if (stretch === "damaged") {
      damaged++;
      continue;
    }
    for (const { time, samples } of stretch) {
      if (time < from || time > to) continue;
      for (const sample of samples) {
        if (!bound.has(sample.layout)) bound.set(sample.layout, bind(sample.layout));
        for (const { instance, series } of bound.get(sample.layout)!) {
          const value = instance.read(sample);
          if (value === undefined || (typeof value === "number" && !Number.isFinite(value))) continue;
          if ((series.points ??= new Points(stepMs)).add(time, value)) count();
        }
      }
    }
  }
  const found = [...byParams.values()].filter(({ points }) => points);
  return { damaged, found: found.sort((a, b) => paramOf(a).localeCompare(paramOf(b), "en", { numeric: true })) };
}

/** The answer, a `QuerySeries[]`, as pieces of JSON: writing a large one at a stroke would hold up the collector. */
export async function answerQuery(history: History, query: Query, signal?: AbortSignal): Promise<string[]> {
  let total = 0;
  const count = (): void => {
    if (++total <= MOST_POINTS) return;
    const remedy = `give a ${query.stepMs ? "longer step" : "step, such as --step 5m"}, a shorter time or fewer nodes`;
    throw new Refusal(`the answer would have over ${MOST_POINTS.toLocaleString("en")} points; ${remedy}`);
  };
  const { name: fact, unit } = query.fact;
  const pieces = ["["];
  for (const { id, name } of query.nodes) {
    const { damaged, found } = await gather(history, query, id, count, signal);
    if (damaged > 0 && found.length === 0) found.push({ params: {} });
    for (const { params, points } of found) {
      const head: QuerySeries = { node: name, fact, params, unit, damaged: damaged || undefined, points: [] };
      let text = `${pieces.length > 1 ? "," : ""}${JSON.stringify(head).slice(0, -"]}".length)}`;
      let separator = "";
      for (const batch of points?.batches(POINTS_PER_BATCH) ?? []) {
        pieces.push(`${text}${separator}${JSON.stringify(batch).slice(1, -1)}`);
        [text, separator] = ["", ","];
        if (turnIsOver()) await nextTurn();
      }
      pieces.push(`${text}]}`);
    }
  }
  return [...pieces, "]"];
}
