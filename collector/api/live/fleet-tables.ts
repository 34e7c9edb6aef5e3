import type { NodeId } from "../../../shared/node.ts";
import type { FleetNode } from "../../fleet/fleet.ts";
import { ListWindow, QUIET_MS, type Changes, type Feed, type Send } from "./feed.ts";
import type { FleetOrder, Order } from "./fleet-order.ts";
import type { Wish } from "./protocol.ts";
import type { Scene } from "./scene.ts";
import { Columns, TableLine } from "./table-line.ts";

/** The viewers' windows on the fleet. A sample goes only to those that hold its node, without waiting for a round. */
export class FleetTables {
  readonly #scene: Scene;
  readonly #orders: FleetOrder;
  /** Of the nodes that are in somebody's window. */
  readonly #lines = new Map<NodeId | undefined, TableLine[]>();

  constructor(scene: Scene, orders: FleetOrder) {
    this.#scene = scene;
    this.#orders = orders;
  }

  /** `wake` asks for a call of the feed's `catchUp`. */
  feed(wish: Wish<"fleet">, send: Send, wake: () => void): Feed {
    const window = new ListWindow("fleet", send);
    const columns = new Columns(wish.facts);
    let unsent = new Set<TableLine>();
    let order: Order | undefined;
    let items: TableLine[] = [];
    const watcher = (line: TableLine): void => {
      unsent.add(line);
      wake();
    };
    const show = (): void => {
      const members = [...unsent].map((line) => line.json());
      unsent = new Set();
      const groups = wish.group ? order!.groups : undefined;
      window.tell(
        { total: order!.nodes.length, offset: wish.offset, items, groups },
        ({ node }) => String(node.id),
        members,
      );
    };
    const moveTo = (nodes: readonly FleetNode[]): void => {
      if (nodes.length === items.length && nodes.every((node, at) => node === items[at]!.node)) return;
      const left = new Set(items);
      items = nodes.map((node) => this.#lineOf(node, columns));
      for (const line of items.filter((each) => !left.delete(each))) {
        line.watchers.add(watcher);
        unsent.add(line);
      }
      for (const line of left) {
        line.watchers.delete(watcher);
        unsent.delete(line);
        if (line.watchers.size === 0) this.#drop(line);
      }
    };
    return {
      update: () => {
        const before = order;
        order = this.#orders.of(wish, performance.now());
        if (order === before) return;
        moveTo(order.nodes.slice(wish.offset, wish.offset + wish.limit));
        show();
      },
      catchUp: show,
      stop: () => moveTo([]),
    };
  }

  sampled(node: FleetNode, now: number): void {
    const lines = this.#lines.get(node.id);
    if (lines) for (const line of lines) line.readFacts(now);
  }

  /** Call it before each round of the feeds' updates. */
  update({ tick, touched }: Changes, now: number): void {
    for (const id of touched) for (const line of this.#lines.get(id) ?? []) line.readNode(this.#scene);
    if (!tick) return;
    for (const lines of this.#lines.values()) {
      for (const line of lines) if (now - line.readAt >= QUIET_MS) line.readFacts(now);
    }
  }

  #lineOf(node: FleetNode, columns: Columns): TableLine {
    const lines = this.#lines.get(node.id) ?? [];
    let line = lines.find((each) => each.node === node && each.columns.key === columns.key);
    if (!line)
      this.#lines.set(node.id, [...lines, (line = new TableLine(node, columns, this.#scene, performance.now()))]);
    return line;
  }

  #drop(line: TableLine): void {
    const others = this.#lines.get(line.node.id)!.filter((each) => each !== line);
    if (others.length > 0) this.#lines.set(line.node.id, others);
    else this.#lines.delete(line.node.id);
  }
}
