import type { Fact } from "../../shared/facts/fact.ts";
import type { Labels, NodeId } from "../../shared/node.ts";
import { messageOf } from "../../shared/refusal.ts";
import type { Selectable } from "../../shared/selector.ts";
import { byName } from "../fleet/name-order.ts";
import type { History } from "./history.ts";
import { Group, type Aggregate, type Grid } from "./query/aggregate.ts";
import { MOST_POINTS, type Allowance } from "./query/allowance.ts";
import type { Entry, Shape } from "./query/entry.ts";
import { Gatherer, NOTHING_REMOTE, type Ask, type Gathered } from "./query/gather.ts";
import { gapsWithin, planQuery, roundDown, type Layer } from "./query/plan.ts";
import { shareOut } from "./query/share.ts";
import type { Gap, QuerySource, SourceSeries } from "./source.ts";
import { turnIsOver } from "./turns.ts";

export type { QuerySeries } from "./query/answer-schema.ts";

const LEAST_NODES_TO_SHARE = 100;
const NODES_PER_REMOTE_READ = 50;
/** An aggregate reads this far before its range, so that its first steps have the nodes that read just before. */
const LEAD_MS = 60_000;

type Node = Selectable & { id: NodeId };

export interface Query extends Shape {
  fact: Fact;
  nodes: readonly Node[];
  /** Unix ms, both included. They are widened to whole steps. */
  from: number;
  to: number;
  /** Without it, every reading is a point. An aggregate needs it. */
  stepMs?: number | undefined;
  /** Only the instance with this value of the fact's parameter. */
  param?: string | undefined;
  aggregate?: Aggregate | undefined;
  /** Each is `node`, `domain`, `param` or `label:NAME`. */
  by: readonly string[];
}

interface Found extends Gathered {
  node: Node;
  incomplete: string | undefined;
}

export interface Stores {
  history: History;
  remote?: QuerySource | undefined;
}

async function* readOnTwoThreads(history: History, nodes: readonly Node[], wanted: Ask, allowance: Allowance) {
  const { thread } = history;
  const gatherer = new Gatherer(history, allowance, wanted);
  const shared = shareOut(nodes.length, {
    async here(place) {
      const gathered = await gatherer.gather(nodes[place]!.id, NOTHING_REMOTE);
      thread.poll();
      // A node counts from its turn on, whichever thread has read it.
      allowance.hold(-gathered.points);
      return gathered;
    },
    there: (from, to) =>
      thread.hasRoom
        ? thread.gather(
            wanted,
            nodes.slice(from, to).map(({ id }) => id),
          )
        : undefined,
  });
  thread.isTaken = true;
  try {
    let place = 0;
    for await (const { instances, damaged, used, points } of shared) {
      allowance.hold(points);
      yield { instances, damaged, used, points, node: nodes[place++]!, incomplete: undefined } satisfies Found;
    }
  } finally {
    thread.isTaken = false;
  }
}

async function* readNodes({ history, remote }: Stores, query: Query, from: number, allowance: Allowance) {
  const { fact, nodes, param, stat, bands, stepMs = 1 } = query;
  const to = roundDown(query.to, stepMs) + stepMs - 1;
  const { layers, remoteUntil } = planQuery({ from, to, stepMs }, history.extent(), remote !== undefined);
  const wanted: Ask = { fact, param, stat, bands, layers, stepMs };
  const gaps = gapsWithin(remote?.gaps ?? [], { from: Math.max(from, remoteUntil), to, stepMs });
  const isLocal = !remote || (remoteUntil <= from && gaps.length === 0);
  if (isLocal && nodes.length >= LEAST_NODES_TO_SHARE && !history.thread.isTaken) {
    return yield* readOnTwoThreads(history, nodes, wanted, allowance);
  }
  const gatherer = new Gatherer(history, allowance, wanted);
  let incomplete: string | undefined;
  async function ask(some: readonly Node[], range: Gap): Promise<SourceSeries[]> {
    if (!remote || range.from > range.to || incomplete !== undefined) return [];
    const limits = { mostPoints: MOST_POINTS, signal: allowance.signal };
    try {
      return await remote.read({ fact, nodes: some, ...range, stepMs: query.stepMs, param, ...limits });
    } catch (error) {
      incomplete = messageOf(error);
      return [];
    }
  }
  for (let first = 0; first < nodes.length; first += NODES_PER_REMOTE_READ) {
    const some = nodes.slice(first, first + NODES_PER_REMOTE_READ);
    const older = await ask(some, { from, to: remoteUntil - 1 });
    const lost: SourceSeries[] = [];
    for (const gap of gaps) lost.push(...(await ask(some, gap)));
    for (const node of some) {
      const isOwn = (series: SourceSeries): boolean => series.node === node.id;
      const fromRemote = { older: older.filter(isOwn), lost: lost.filter(isOwn) };
      const { instances, damaged, used, points } = await gatherer.gather(node.id, fromRemote);
      yield { instances, damaged, used, points, node, incomplete } satisfies Found;
    }
  }
}

function coarseOf(used: readonly Layer[], stepMs = 1): Entry["head"]["coarse"] {
  const coarse = used.filter((layer) => layer.stepMs > stepMs);
  return coarse.length > 0 ? coarse.map((layer) => ({ until: layer.to + 1, stepMs: layer.stepMs })) : undefined;
}

function headOf({ fact, stepMs }: Query, { node, used, damaged, incomplete }: Found, params: Labels): Entry["head"] {
  const coarse = coarseOf(used, stepMs);
  return {
    node: node.name,
    fact: fact.name,
    params,
    unit: fact.unit,
    stepMs,
    coarse,
    damaged: damaged || undefined,
    incomplete,
  };
}

/** A node with no readings is left out, unless that may be for a fault. */
const instancesOf = ({ instances, damaged, incomplete }: Found) =>
  instances.length === 0 && (damaged > 0 || incomplete !== undefined) ? [undefined] : instances;

async function* eachSeries(stores: Stores, query: Query, allowance: Allowance): AsyncGenerator<Entry> {
  for await (const found of readNodes(stores, query, roundDown(query.from, query.stepMs ?? 1), allowance)) {
    for (const instance of instancesOf(found)) {
      const cells = instance?.cells ?? new Float64Array(0);
      yield { head: headOf(query, found, instance?.params ?? {}), cells };
    }
  }
}

function groupOf({ by, fact }: Query, node: Node, params: Labels): Labels {
  const valueOf = (key: string): string => {
    if (key === "node") return node.name;
    if (key === "domain") return node.domain;
    if (key === "param") return params[fact.param!] ?? "";
    const label = key.slice("label:".length);
    return Object.hasOwn(node.labels, label) ? node.labels[label]! : "";
  };
  return Object.fromEntries(by.map((key) => [key === "param" ? fact.param! : key, valueOf(key)]));
}

async function* aggregated(
  stores: Stores,
  query: Query,
  aggregate: Aggregate,
  allowance: Allowance,
): AsyncGenerator<Entry> {
  const { fact, by, stepMs = 1 } = query;
  const from = roundDown(query.from, stepMs);
  const end = Math.min(roundDown(query.to, stepMs) + stepMs, stores.history.now());
  const lead = stepMs < LEAD_MS ? roundDown(LEAD_MS, stepMs) : 0;
  const groups = new Map<string, { head: Entry["head"]; group: Group; from: number }>();
  for await (const found of readNodes(stores, query, from - lead, allowance)) {
    const coarse = coarseOf(found.used, stepMs);
    const grid: Grid = { stepMs, evenFrom: coarse?.at(-1)!.until ?? -Infinity, end };
    allowance.hold(-found.points);
    const damagedIn = new Set<Entry["head"]>();
    for (const instance of instancesOf(found)) {
      const labels = groupOf(query, found.node, instance?.params ?? {});
      const key = JSON.stringify(Object.values(labels));
      if (!groups.has(key)) {
        const params = by.includes("param") ? { [fact.param!]: labels[fact.param!]! } : {};
        const unit = aggregate === "count" ? "" : fact.unit;
        const node = by.includes("node") ? found.node.name : "*";
        const head = { node, fact: fact.name, params, unit, stepMs, group: labels, series: 0 };
        groups.set(key, { head, group: new Group(aggregate, query), from });
      }
      const member = groups.get(key)!;
      const { head, group } = member;
      if (coarse && coarse.length >= (head.coarse?.length ?? 0)) {
        head.coarse = coarse;
        member.from = roundDown(from, coarse[0]!.stepMs);
      }
      head.incomplete ??= found.incomplete;
      if (found.damaged > 0 && !damagedIn.has(head)) head.damaged = (head.damaged ?? 0) + found.damaged;
      damagedIn.add(head);
      if (!instance) continue;
      const before = group.points;
      group.add(instance, grid);
      head.series!++;
      allowance.hold(group.points - before);
      if (turnIsOver()) await allowance.pause();
    }
  }
  for (const [, member] of [...groups].sort(([a], [b]) => byName.compare(a, b))) {
    const { head } = member;
    const cells = member.group.cellsFrom(member.from);
    if (cells.length > 0 || head.damaged || head.incomplete) yield { head, cells };
    if (turnIsOver()) await allowance.pause();
  }
}

/** Works in slices of the event loop, and throws a `Refusal` once the allowance is used up. */
export function answerQuery(stores: Stores, query: Query, allowance: Allowance): AsyncIterable<Entry> {
  return query.aggregate ? aggregated(stores, query, query.aggregate, allowance) : eachSeries(stores, query, allowance);
}
