import type { NodeId } from "../../../shared/node.ts";
import type { FleetNode } from "../../fleet/fleet.ts";
import { FactReader } from "./fact-reader.ts";
import { noChanges, type Changes, type Feed, type Send } from "./feed.ts";
import type { FleetOrder, Order } from "./fleet-order.ts";
import { needsAttention } from "./fleet-row.ts";
import type { MapChange, Mark, Wish } from "./protocol.ts";
import type { Scene } from "./scene.ts";

function markOf(node: FleetNode, scene: Scene): Mark {
  if (node.state !== "up" || !needsAttention(node, scene)) return node.state;
  return (scene.alertsByNode.get(node.id)?.[0]?.level ?? "warn") === "warn" ? "warn" : "alarm";
}

/** Only the digits that the page shows are sent, so a steady node costs nothing. */
function rounded(value: number, unit: string): number {
  if (Math.abs(value) >= 100 || (unit === "percent" && value >= 10)) return Math.round(value);
  return unit === "percent" ? Math.round(value * 10) / 10 : Number(value.toPrecision(3));
}

/** One fact of every node that matches, in the order of their names so that each keeps its place. */
class HeatMap {
  readonly viewers = new Set<Send>();
  readonly #wish: Wish<"map">;
  readonly #scene: Scene;
  readonly #orders: FleetOrder;
  readonly #reader: FactReader;
  #order: Order | undefined;
  #names: string[] = [];
  #cells = new Map<NodeId, number>();
  #values: (number | null)[] = [];
  #marks: Mark[] = [];

  constructor(wish: Wish<"map">, scene: Scene, orders: FleetOrder) {
    this.#wish = wish;
    this.#scene = scene;
    this.#orders = orders;
    this.#reader = new FactReader(wish.fact);
    this.advance(noChanges());
  }

  whole(): MapChange {
    return {
      topic: "map",
      fact: this.#wish.fact,
      names: this.#names,
      groups: this.#order!.groups,
      values: [...this.#values.entries()].filter(([, value]) => value !== null),
      marks: [...this.#marks.entries()].filter(([, mark]) => mark !== "up"),
    };
  }

  /** Catches up with the fleet, and gives what has changed, if anything has. */
  advance({ tick, nodes: nodesChanged, alerts, sampled }: Changes): MapChange | undefined {
    const now = performance.now();
    const change: MapChange = { topic: "map", fact: this.#wish.fact, values: [], marks: [] };
    const order = this.#orders.of({ ...this.#wish, sort: "name", descending: false }, now);
    if (order !== this.#order) this.#adopt(order, change);
    const { nodes } = order;
    const read = (cell: number | undefined): void => {
      if (cell === undefined) return;
      const exact = this.#reader.magnitude(nodes[cell]!, now);
      const value = exact === undefined ? null : rounded(exact, this.#reader.fact.unit);
      if (value !== this.#values[cell]) change.values.push([cell, (this.#values[cell] = value)]);
    };
    if (tick || change.names) for (let cell = 0; cell < nodes.length; cell++) read(cell);
    else for (const id of sampled) read(this.#cells.get(id));
    if (nodesChanged || alerts || change.names) {
      nodes.forEach((node, cell) => {
        const mark = markOf(node, this.#scene);
        if (mark !== this.#marks[cell]) change.marks.push([cell, (this.#marks[cell] = mark)]);
      });
    }
    return change.groups || change.values.length + change.marks.length > 0 ? change : undefined;
  }

  #adopt(order: Order, change: MapChange): void {
    const { nodes, groups } = order;
    const before = this.#order;
    this.#order = order;
    if (JSON.stringify(groups) !== JSON.stringify(before?.groups)) change.groups = groups;
    const stays = (node: FleetNode, cell: number): boolean =>
      node === before!.nodes[cell] && node.name === this.#names[cell];
    if (nodes.length === before?.nodes.length && nodes.every(stays)) return;
    change.groups = groups;
    change.names = this.#names = nodes.map(({ name }) => name);
    this.#cells = new Map(nodes.map(({ id }, cell) => [id, cell]));
    this.#values = nodes.map(() => null);
    this.#marks = nodes.map(() => "up");
  }
}

/** Works out each heat map once, however many watch it. */
export class HeatMaps {
  readonly #maps = new Map<string, HeatMap>();
  readonly #scene: Scene;
  readonly #orders: FleetOrder;
  readonly #news = new Map<HeatMap, MapChange | undefined>();

  constructor(scene: Scene, orders: FleetOrder) {
    this.#scene = scene;
    this.#orders = orders;
  }

  feed(wish: Wish<"map">, send: Send): Feed {
    const key = JSON.stringify(wish);
    const map = this.#maps.get(key) ?? new HeatMap(wish, this.#scene, this.#orders);
    this.#maps.set(key, map);
    return {
      update: () => {
        const change = map.viewers.has(send) ? this.#news.get(map) : map.whole();
        map.viewers.add(send);
        if (change) send(change);
      },
      stop: () => {
        map.viewers.delete(send);
        if (map.viewers.size === 0) this.#maps.delete(key);
      },
    };
  }

  /** Call it before each round of the feeds' updates. */
  update(changes: Changes): void {
    this.#news.clear();
    for (const map of this.#maps.values()) this.#news.set(map, map.advance(changes));
  }
}
