import type { AnyAction } from "../../shared/action.ts";
import type { GateNode, World } from "./world.ts";

/** How often those that wait for their turn are looked at. */
export const STAGGER_TICK_MS = 250;

function drawsInrush(node: GateNode, actions: readonly AnyAction[]): boolean {
  return actions.some(({ type }) => type === "power-cycle" || (type === "wake" && node.state !== "up"));
}

/** Spreads the starts of a domain's machines, which tend to share their breakers. */
export class Stagger {
  readonly #world: World;
  readonly #nextAt = new Map<string, number>();

  constructor(world: World) {
    this.#world = world;
  }

  holds(node: GateNode, actions: readonly AnyAction[], now: number): boolean {
    return now < (this.#nextAt.get(node.domain) ?? 0) && drawsInrush(node, actions);
  }

  /** A start that is late by less than a tick keeps its place in the row, so that the rate is the configured one. */
  take(node: GateNode, actions: readonly AnyAction[], now: number): void {
    if (!drawsInrush(node, actions)) return;
    const dueAt = this.#nextAt.get(node.domain) ?? 0;
    this.#nextAt.set(node.domain, (now - dueAt <= STAGGER_TICK_MS ? dueAt : now) + this.#world.power().staggerMs);
  }

  /** The first of each domain among those that wait: as many as can have their turn in one tick. */
  *fronts<Waiting extends { node: number }>(waiting: Iterable<Waiting>): Generator<Waiting> {
    const most = 1 + STAGGER_TICK_MS / this.#world.power().staggerMs;
    const counts = new Map<string | undefined, number>();
    for (const each of waiting) {
      const domain = this.#world.node(each.node)?.domain;
      counts.set(domain, (counts.get(domain) ?? 0) + 1);
      if (counts.get(domain)! <= most) yield each;
    }
  }
}
