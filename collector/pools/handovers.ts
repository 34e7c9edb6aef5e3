import { setMaxListeners } from "node:events";
import type { Core } from "../core.ts";
import type { PoolNode, WorkloadManager } from "../workloads/workload.ts";
import type { PoolsSetup } from "./config.ts";
import type { CordonLine, Delay, Managers } from "./cordon-line.ts";
import { Handover } from "./handover.ts";
import { ENABLED, type Wish } from "./moves.ts";
import type { PoolStore } from "./store.ts";

/** What the pools are handed besides their config. */
export interface Workloads {
  builtIn?: readonly WorkloadManager[] | undefined;
  cordons?: CordonLine | undefined;
  /** Asks for a turn before the next is due. */
  hurry?: (() => void) | undefined;
}

interface HandoversParts extends Workloads {
  core: Core;
  setup: PoolsSetup;
  store: PoolStore;
  poolNodes(pool: string, by: Handover): readonly PoolNode[];
}

/** All workload managers. Each node has one wish, which they all get: the gate's if it has one, or else its pool's. */
export class Handovers implements Managers {
  readonly all: Handover[] = [];
  /** Set by the pools at every turn. */
  readonly poolWishes = new Map<string, Wish | undefined>();
  readonly #parts: HandoversParts;
  readonly #builtIn: Handover[];
  readonly #byPool = new Map<string, Handover[]>();
  readonly #poolOf = new Map<string, string>();
  readonly #connections: (() => void)[] = [];
  readonly #stop = new AbortController();

  constructor(parts: HandoversParts) {
    const { core, setup, builtIn = [] } = (this.#parts = parts);
    setMaxListeners(0, this.#stop.signal);
    const everyNode = (): string[] => [...core.fleet.all()].map(({ name }) => name);
    this.#builtIn = builtIn.map((manager) => this.#add(manager, undefined, everyNode));
    for (const [pool, { nodes, workloads }] of Object.entries(setup.pools)) {
      const external = workloads ? [this.#add(workloads, pool, () => [...nodes])] : [];
      this.#byPool.set(pool, [...external, ...this.#builtIn]);
      for (const node of nodes) this.#poolOf.set(node, pool);
    }
  }

  /** Once the pools exist. */
  connect(): void {
    for (const connect of this.#connections) connect();
    this.#parts.cordons?.connect(this);
  }

  /** The one from its config comes first. */
  of(pool: string | undefined): readonly Handover[] {
    return pool === undefined ? this.#builtIn : this.#byPool.get(pool)!;
  }

  gateWish(name: string): Wish | undefined {
    const node = this.#parts.core.fleet.named(name);
    return node && this.#parts.cordons?.wishOf(node.id);
  }

  delay(node: string, wish: Wish): Delay | undefined {
    const delays = this.of(this.#poolOf.get(node)).flatMap((handover) => handover.delay(node, wish) ?? []);
    return delays.find(({ final }) => !final) ?? delays[0];
  }

  changed(): void {
    this.#parts.hurry?.();
  }

  /** Begins the rounds that are due. */
  async rounds(now: number): Promise<void> {
    const { cordons, hurry } = this.#parts;
    const answered = async (round: Promise<void>): Promise<void> => {
      await round;
      if (this.#stop.signal.aborted) return;
      cordons?.progressed();
      hurry?.();
    };
    await Promise.all(this.all.flatMap((handover) => handover.round(now) ?? []).map(answered));
  }

  close(): void {
    this.#stop.abort();
  }

  #wishOf(name: string): Wish | undefined {
    const wish = this.gateWish(name);
    if (wish) return wish;
    if (this.#poolOf.has(name)) return this.poolWishes.get(name);
    return this.#parts.core.fleet.named(name)?.state === "up" ? ENABLED : undefined;
  }

  #add(manager: WorkloadManager, pool: string | undefined, nodes: () => readonly string[]): Handover {
    const { core, store, hurry } = this.#parts;
    const { signal } = this.#stop;
    const handover = new Handover({ core, store, manager, pool, nodes, wishOf: (node) => this.#wishOf(node) }, signal);
    const lookAgain = (): void => {
      handover.lookAgain();
      hurry?.();
    };
    const link = {
      lookAgain,
      nodes: (name = pool) => (name === undefined ? [] : this.#parts.poolNodes(name, handover)),
    };
    this.#connections.push(() => manager.connect?.(link, signal));
    this.all.push(handover);
    return handover;
  }
}
