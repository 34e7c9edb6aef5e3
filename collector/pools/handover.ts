import { messageOf } from "../../shared/refusal.ts";
import type { Core } from "../core.ts";
import { unitsIn, type Standing, type WorkloadManager } from "../workloads/workload.ts";
import type { PoolStore } from "./store.ts";
import type { Cause } from "./member.ts";

export const WORKLOADS_RULE = "wakeherd.workload-manager";
const CALL_WITHIN_MS = 30_000;
const CALLS_AT_ONCE = 8;

type Wish = "enabled" | "disabled";
type Move = "cordon" | "drain" | "uncordon";

/** Brings a pool's nodes to the wished state in its workload manager, and says when one is free to go off. */
export class Handover {
  /** Set by the pool at every turn. A node without a wish is left as it is. */
  readonly wishes = new Map<string, Wish>();
  /** Whether the manager has been asked yet, with or without success. */
  asked = false;
  waiting: number | undefined;
  fault: string | undefined;
  readonly #core: Core;
  readonly #store: PoolStore;
  readonly #pool: string;
  readonly #nodes: readonly string[];
  readonly #manager: WorkloadManager;
  readonly #calls = new Set<AbortController>();
  /** As last heard, which may be long ago if there is a `fault`. */
  #standings: ReadonlyMap<string, Standing> = new Map();
  /** What nodes were told since then. */
  readonly #told = new Map<string, Move>();
  readonly #drained = new Set<string>();
  readonly #refusals = new Map<string, string>();
  #round: Promise<void> | undefined;
  #closed = false;

  constructor(core: Core, store: PoolStore, pool: string, nodes: Iterable<string>, manager: WorkloadManager) {
    this.#core = core;
    this.#store = store;
    this.#pool = pool;
    this.#nodes = [...nodes];
    this.#manager = manager;
  }

  standing(node: string): Standing | undefined {
    return this.#standings.get(node);
  }

  /** Whether a round would change something that has not just been refused. */
  get hasWork(): boolean {
    return !this.fault && this.#nodes.some((node) => this.#move(node) && !this.#refusals.has(node));
  }

  /** Why a node may not go off yet. It may only once the manager itself has shown it to be disabled and empty. */
  objection(node: string): Cause | undefined {
    const standing = this.#standings.get(node);
    const fault = this.fault ?? this.#refusals.get(node);
    if (fault) return { code: "no-manager", reason: `the workload manager fails: ${fault}` };
    if (!standing) return { code: "unmanaged", reason: "the workload manager does not know it" };
    if (standing.state === "enabled" || this.#told.has(node)) {
      return { code: "draining", reason: "it is being disabled in the workload manager" };
    }
    if (standing.work.length === 0) return undefined;
    return {
      code: "draining",
      reason: `it is disabled, and goes off when its work (${unitsIn(standing.work)}) has ended`,
    };
  }

  /** Asks how things stand and acts on the wishes. Only one runs at a time, so no answer overtakes a change. */
  round(): Promise<void> {
    return (this.#round ??= this.#run().finally(() => (this.#round = undefined)));
  }

  close(): void {
    this.#closed = true;
    for (const call of this.#calls) call.abort();
  }

  async #run(): Promise<void> {
    if (await this.#survey()) {
      const queue = this.#nodes.values();
      const work = async (): Promise<void> => {
        for (const node of queue) await this.#tell(node);
      };
      await Promise.all(Array.from({ length: CALLS_AT_ONCE }, work));
      if (this.#told.size > 0) await this.#survey();
    }
    if (this.#closed) return;
    const key = `${WORKLOADS_RULE}|${this.#pool}`;
    const [fault] = this.fault ? [this.fault] : this.#refusals.values();
    if (!fault) return this.#core.alerts.end(key, "resolved");
    const message = `The workload manager of the pool ${this.#pool} fails: ${fault}`;
    this.#core.alerts.raise({ key, rule: WORKLOADS_RULE, level: "alarm", message });
  }

  async #call<Result>(call: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    const limit = new AbortController();
    if (this.#closed) limit.abort();
    const timer = setTimeout(() => limit.abort(new Error("it gave no answer within 30s")), CALL_WITHIN_MS);
    this.#calls.add(limit);
    try {
      return await call(limit.signal);
    } finally {
      clearTimeout(timer);
      this.#calls.delete(limit);
    }
  }

  async #survey(): Promise<boolean> {
    try {
      const { nodes, waiting } = await this.#call((signal) => this.#manager.survey(this.#nodes, signal));
      if (this.#closed) return false;
      for (const [node, { state }] of nodes) {
        if (state === "disabled") continue;
        // Whoever disables it next is not the pool, unless it says so again.
        this.#store.release(node);
        this.#drained.delete(node);
      }
      this.#standings = nodes;
      this.waiting = unitsIn(waiting);
      this.fault = undefined;
      for (const [node, move] of this.#told) {
        // A command that succeeds and changes nothing would otherwise be repeated without a pause.
        if (move === this.#move(node) && !this.#refusals.has(node)) {
          this.#refusals.set(node, `${node} is still ${nodes.get(node)!.state} after the call to change that`);
        }
      }
      this.#told.clear();
    } catch (error) {
      this.fault = messageOf(error);
    }
    this.asked = true;
    return !this.fault;
  }

  #move(node: string): Move | undefined {
    const [standing, wish] = [this.#standings.get(node), this.wishes.get(node)];
    if (standing?.state === "enabled") return wish === "disabled" ? "cordon" : undefined;
    if (standing?.state !== "disabled" || !this.#store.hasDisabled(node)) return undefined;
    if (wish === "enabled") return "uncordon";
    return wish === "disabled" && standing.work.length > 0 && !this.#drained.has(node) ? "drain" : undefined;
  }

  async #tell(node: string): Promise<void> {
    const move = this.#closed ? undefined : this.#move(node);
    if (!move) return void this.#refusals.delete(node);
    this.#told.set(node, move);
    try {
      // On disk first: after a crash, a disabled node without the mark would count as an administrator's for good.
      if (move === "cordon") this.#store.claim(node);
      await this.#call((signal) =>
        move === "cordon" ? this.#manager.cordon(node, "it is not needed", signal) : this.#manager[move](node, signal),
      );
      const isRepeat = this.#refusals.delete(node);
      if (move === "drain") this.#drained.add(node);
      else if (!isRepeat && !this.#closed) {
        const message = `${node} was ${move === "cordon" ? "disabled" : "enabled"} in the workload manager of ${this.#pool}`;
        this.#core.events.record({ kind: "pool", node: this.#core.fleet.named(node)?.id, message });
      }
    } catch (error) {
      this.#refusals.set(node, `${node}: ${messageOf(error)}`);
    }
  }
}
