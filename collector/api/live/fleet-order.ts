import { expandHostRange } from "../../../shared/host-range.ts";
import type { FleetNode } from "../../fleet/fleet.ts";
import { concernOf, highestReading } from "./fleet-row.ts";
import { FIXED_SORTS, type Wish } from "./protocol.ts";
import type { Scene } from "./scene.ts";
import { byName } from "../../fleet/name-order.ts";

/** Rows that jump with every reading cannot be read or clicked. */
const BY_FACT_EVERY_MS = 2000;
/** A large fleet changes all the time, and is put in order less often: 10,000 nodes once a second. */
const REST_MS_PER_NODE = 0.1;

function namesIn(range: string): Set<string> {
  try {
    return new Set(expandHostRange(range));
  } catch {
    // It is still being typed.
    return new Set();
  }
}

/** Every word must be a host range that holds the node, or a part of its name, domain, role, state, address or label. */
function matcher(search: string): (node: FleetNode) => boolean {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const parts = words.filter((word) => !word.includes("["));
  const range = words.filter((word) => word.includes("[")).join(" ");
  const names = range ? namesIn(range) : undefined;
  return (node) => {
    if (names && !names.has(node.name.toLowerCase())) return false;
    if (parts.length === 0) return true;
    let text = `${node.name} ${node.domain} ${node.role} ${node.state} ${node.addresses.join(" ")}`;
    for (const key in node.labels) text += ` ${key}=${node.labels[key]}`;
    text = text.toLowerCase();
    return parts.every((part) => text.includes(part));
  };
}

/** The fleet filtered and sorted, shared by the viewers who ask for the same. */
export class FleetOrder {
  readonly #scene: Scene;
  readonly #orders = new Map<string, { nodes: FleetNode[]; madeAt: number; usedAt: number; version: number }>();
  #byName: FleetNode[] = [];
  #byNameVersion = -1;
  #version = 0;

  constructor(scene: Scene) {
    this.#scene = scene;
  }

  /** Call it when a node or an alert has changed. */
  outdate(): void {
    this.#version++;
  }

  /** Drops the orders that no viewer has asked for since `time`. */
  forgetBefore(time: number): void {
    for (const [key, { usedAt }] of this.#orders) if (usedAt < time) this.#orders.delete(key);
  }

  of(wish: Wish<"fleet">, now: number): readonly FleetNode[] {
    const key = JSON.stringify([wish.search, wish.state, wish.sort, wish.descending]);
    let order = this.#orders.get(key);
    const age = now - (order?.madeAt ?? 0);
    const outdated = order?.version !== this.#version && age >= this.#scene.core.fleet.size * REST_MS_PER_NODE;
    if (!order || outdated || (!FIXED_SORTS.includes(wish.sort) && age >= BY_FACT_EVERY_MS)) {
      order = { nodes: this.#arrange(wish, now), madeAt: now, usedAt: now, version: this.#version };
      this.#orders.set(key, order);
    }
    order.usedAt = now;
    return order.nodes;
  }

  #arrange({ search, state, sort, descending }: Wish<"fleet">, now: number): FleetNode[] {
    const matches = matcher(search);
    const nodes = this.#inNameOrder().filter((node) => (!state || node.state === state) && matches(node));
    if (sort === "name") return descending ? nodes.reverse() : nodes;
    const valueOf = this.#sortValue(sort, nodes, now);
    const sign = descending ? -1 : 1;
    // A missing reading is not a low one: it goes last in both directions.
    const keyed = nodes.map((node) => ({ node, key: sign * (valueOf(node) ?? sign * Number.MAX_VALUE) }));
    return keyed.sort((a, b) => a.key - b.key).map(({ node }) => node);
  }

  #sortValue(sort: string, nodes: FleetNode[], now: number): (node: FleetNode) => number | undefined {
    if (sort === "attention") return (node) => concernOf(node, this.#scene).rank;
    if (sort !== "domain" && sort !== "role") return (node) => highestReading(node, sort, now)?.value as number;
    const words = [...new Set(nodes.map((node) => node[sort]))].sort(byName.compare);
    const places = new Map(words.map((word, place) => [word, place]));
    return (node) => places.get(node[sort]);
  }

  /** Comparing names is the costly part, and starting from the last order leaves little to compare. */
  #inNameOrder(): FleetNode[] {
    if (this.#byNameVersion === this.#version) return this.#byName;
    const { fleet } = this.#scene.core;
    const kept = this.#byName.filter((node) => fleet.get(node.id) === node);
    const all = kept.length === fleet.size ? kept : [...new Set([...kept, ...fleet.all()])];
    this.#byNameVersion = this.#version;
    return (this.#byName = all.sort((a, b) => byName.compare(a.name, b.name)));
  }
}
