import type { NodeId } from "../../../shared/node.ts";
import type { FleetNode } from "../../fleet/fleet.ts";
import { FactReader } from "./fact-reader.ts";
import { noChanges, QUIET_MS, type Changes, type Feed, type Send } from "./feed.ts";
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
  #cells = new Map<NodeId | undefined, number>();
  #values: (number | null)[] = [];
  #readAt = new Float64Array();
  #marks: Mark[] = [];
  /** The values that have changed since the last round. */
  #unsent: MapChange["values"] = [];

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

  sampled(node: FleetNode, now: number): void {
    const cell = this.#cells.get(node.id);
    if (cell !== undefined) this.#read(node, cell, now);
  }

  /** Catches up with the fleet, and gives what has changed, if anything has. */
  advance({ tick, touched }: Changes): MapChange | undefined {
    const now = performance.now();
    const change: MapChange = { topic: "map", fact: this.#wish.fact, values: [], marks: [] };
    const order = this.#orders.of({ ...this.#wish, sort: "name", descending: false }, now);
    if (order !== this.#order) this.#adopt(order, change);
    const { nodes } = order;
    if (tick || change.names) {
      for (let cell = 0; cell < nodes.length; cell++) {
        if (now - this.#readAt[cell]! >= QUIET_MS) this.#read(nodes[cell]!, cell, now);
      }
    }
    change.values = this.#unsent;
    this.#unsent = [];
    for (const id of change.names ? this.#cells.keys() : touched) {
      const cell = this.#cells.get(id);
      if (cell === undefined) continue;
      const mark = markOf(nodes[cell]!, this.#scene);
      if (mark !== this.#marks[cell]) change.marks.push([cell, (this.#marks[cell] = mark)]);
    }
    return change.groups || change.values.length + change.marks.length > 0 ? change : undefined;
  }

  #read(node: FleetNode, cell: number, now: number): void {
    const exact = this.#reader.magnitude(node, now);
    const value = exact === undefined ? null : rounded(exact, this.#reader.fact.unit);
    if (value !== this.#values[cell]) this.#unsent.push([cell, (this.#values[cell] = value)]);
    this.#readAt[cell] = now;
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
    this.#readAt = new Float64Array(nodes.length).fill(-Infinity);
    this.#unsent = [];
    this.#marks = nodes.map(() => "up");
  }
}

/** Works out each heat map once, however many watch it. */
export class HeatMaps {
  readonly #maps = new Map<string, HeatMap>();
  readonly #scene: Scene;
  readonly #orders: FleetOrder;
  readonly #news = new Map<HeatMap, string | undefined>();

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

  sampled(node: FleetNode, now: number): void {
    for (const map of this.#maps.values()) map.sampled(node, now);
  }

  /** Call it before each round of the feeds' updates. */
  update(changes: Changes): void {
    this.#news.clear();
    for (const map of this.#maps.values()) {
      const change = map.advance(changes);
      this.#news.set(map, change && JSON.stringify(change));
    }
  }
}
