import type { FleetNode } from "../../fleet/fleet.ts";
import { byName } from "../../fleet/name-order.ts";
import { FactReader } from "./fact-reader.ts";
import { concernOf, needsAttention } from "./fleet-row.ts";
import { parseSearch } from "./fleet-search.ts";
import { FIXED_SORTS, type Group, type Wish } from "./protocol.ts";
import type { Scene } from "./scene.ts";

/** Rows that jump with every reading cannot be read or clicked. */
const BY_FACT_EVERY_MS = 2000;
/** A large fleet changes all the time, and is put in order less often: 10,000 nodes once a second. */
const REST_MS_PER_NODE = 0.1;

type Arrangement = Pick<Wish<"fleet">, "search" | "state" | "attention" | "group" | "sort" | "descending">;

export interface Order {
  nodes: readonly FleetNode[];
  /** Empty unless it is grouped. */
  groups: Group[];
}

function groupOf(node: FleetNode, by: string): string | null {
  if (by === "domain" || by === "role" || by === "state") return node[by];
  const label = by.slice("label:".length);
  return Object.hasOwn(node.labels, label) ? node.labels[label]! : null;
}

/** The fleet filtered, sorted and grouped, shared by the viewers who ask for the same. */
export class FleetOrder {
  readonly #scene: Scene;
  readonly #orders = new Map<
    string,
    Order & { readsFacts: boolean; madeAt: number; usedAt: number; version: number }
  >();
  #byName: FleetNode[] = [];
  #namesMayDiffer = true;
  #version = 0;

  constructor(scene: Scene) {
    this.#scene = scene;
  }

  /** Call it when a node or an alert has changed. */
  outdate(nodesChanged: boolean): void {
    this.#namesMayDiffer ||= nodesChanged;
    this.#version++;
  }

  /** Drops the orders that no viewer has asked for since `time`. */
  forgetBefore(time: number): void {
    for (const [key, { usedAt }] of this.#orders) if (usedAt < time) this.#orders.delete(key);
  }

  of(wish: Arrangement, now: number): Order {
    const key = JSON.stringify([wish.search, wish.state, wish.attention, wish.group, wish.sort, wish.descending]);
    let order = this.#orders.get(key);
    const age = now - (order?.madeAt ?? 0);
    const outdated = order?.version !== this.#version && age >= this.#scene.core.fleet.size * REST_MS_PER_NODE;
    if (!order || outdated || (order.readsFacts && age >= BY_FACT_EVERY_MS)) {
      const { matches, readsFacts } = parseSearch(wish.search);
      const chosen = this.#inNameOrder().filter(
        (node) =>
          (!wish.state || node.state === wish.state) &&
          (!wish.attention || needsAttention(node, this.#scene)) &&
          matches(node, now),
      );
      order = {
        ...this.#grouped(this.#sorted(chosen, wish, now), wish),
        readsFacts: readsFacts || !FIXED_SORTS.includes(wish.sort),
        madeAt: now,
        usedAt: now,
        version: this.#version,
      };
      this.#orders.set(key, order);
    }
    order.usedAt = now;
    return order;
  }

  #grouped(nodes: FleetNode[], { group: by, sort }: Arrangement): Order {
    if (!by) return { nodes, groups: [] };
    const found = new Map<string | null, { group: Group; members: FleetNode[] }>();
    for (const node of nodes) {
      const name = groupOf(node, by);
      let entry = found.get(name);
      if (!entry) found.set(name, (entry = { group: { name, size: 0, up: 0, attention: 0 }, members: [] }));
      entry.group.size = entry.members.push(node);
      if (node.state === "up") entry.group.up++;
      if (needsAttention(node, this.#scene)) entry.group.attention++;
    }
    const place = ({ name, attention }: Group): number =>
      (sort === "attention" && attention > 0 ? 0 : 2) + Number(name === null);
    const all = [...found.values()].sort(
      ({ group: a }, { group: b }) => place(a) - place(b) || byName.compare(a.name ?? "", b.name ?? ""),
    );
    return { nodes: all.flatMap(({ members }) => members), groups: all.map(({ group }) => group) };
  }

  #sorted(nodes: FleetNode[], { sort, descending }: Arrangement, now: number): FleetNode[] {
    if (sort === "name") return descending ? nodes.reverse() : nodes;
    const valueOf = this.#sortValue(sort, nodes, now);
    const sign = descending ? -1 : 1;
    // A missing reading is not a low one: it goes last in both directions.
    const keyed = nodes.map((node) => ({ node, key: sign * (valueOf(node) ?? sign * Number.MAX_VALUE) }));
    return keyed.sort((a, b) => a.key - b.key).map(({ node }) => node);
  }

  #sortValue(sort: string, nodes: FleetNode[], now: number): (node: FleetNode) => number | undefined {
    if (sort === "attention") return (node) => concernOf(node, this.#scene).rank;
    if (sort !== "domain" && sort !== "role") {
      const reader = new FactReader(sort);
      return (node) => reader.magnitude(node, now);
    }
    const words = [...new Set(nodes.map((node) => node[sort]))].sort(byName.compare);
    const places = new Map(words.map((word, place) => [word, place]));
    return (node) => places.get(node[sort]);
  }

  /** Comparing names is the costly part, and starting from the last order leaves little to compare. */
  #inNameOrder(): FleetNode[] {
    if (!this.#namesMayDiffer) return this.#byName;
    const { fleet } = this.#scene.core;
    const kept = this.#byName.filter((node) => fleet.get(node.id) === node);
    const all = kept.length === fleet.size ? kept : [...new Set([...kept, ...fleet.all()])];
    this.#namesMayDiffer = false;
    return (this.#byName = all.sort((a, b) => byName.compare(a.name, b.name)));
  }
}
