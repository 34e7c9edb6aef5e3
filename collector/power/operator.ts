import type { CommandResult, PowerAction } from "../../shared/action.ts";
import type { NodeId } from "../../shared/node.ts";
import { messageOf, Refusal } from "../../shared/refusal.ts";
import type { Switchboard, SwitchCommand, Terms } from "../actions/switchboard.ts";
import type { Note } from "../actions/turn.ts";
import type { FleetNode } from "../fleet/fleet.ts";
import { raisePowerAlarm } from "./alarms.ts";
import type { Operation } from "./book.ts";
import { Reconsider, type Plant, type Task } from "./plant.ts";
import { powerCycle } from "./power-cycle.ts";
import { shutdown } from "./shutdown.ts";
import { wake } from "./wake.ts";

type Result = NonNullable<Operation["result"]>;

const PROCEDURES: Record<PowerAction["type"], (task: Task) => Promise<string>> = {
  wake,
  shutdown,
  "power-cycle": powerCycle,
};

function resultOf(error: unknown): Result {
  const status = error instanceof Reconsider ? "expired" : error instanceof Refusal ? "refused" : "failed";
  return { status, reason: messageOf(error) };
}

export interface GateLine {
  /** Why the gate would now hold back a command that it has let through, if it would. */
  secondThought(node: NodeId, key: string): string | undefined;
  answered(node: NodeId, result: CommandResult): void;
}

/** Carries out what the gate lets through. Like an agent, it runs each key at most once and remembers the result. */
export class Operator implements Switchboard {
  readonly staggerMs: number;
  readonly #plant: Plant;
  readonly #gate: GateLine;
  readonly #running = new Map<NodeId, AbortController>();

  constructor(plant: Plant, gate: GateLine) {
    this.#plant = plant;
    this.#gate = gate;
    this.staggerMs = plant.settings.power.stagger;
  }

  /** Takes up what the last run of the collector left unfinished. */
  resume(): void {
    const { core, book } = this.#plant;
    for (const node of core.fleet.all()) {
      const operation = book.underway(node.id);
      if (operation?.committed) this.#begin(node, operation);
      else if (operation) this.#end(node, { status: "expired", reason: "the collector restarted first" });
    }
  }

  objection(id: NodeId, action: PowerAction, terms: Terms): Note | undefined {
    const node = this.#plant.core.fleet.get(id);
    return node && this.#plant.guards.objection(node, action, terms, Date.now());
  }

  send(id: NodeId, { key, action, terms }: SwitchCommand, validForMs: number): void {
    const { core, book } = this.#plant;
    const node = core.fleet.get(id);
    const known = book.of(id).operation;
    if (known?.key === key) return this.#answer(id, key, known.result ?? { status: "running", reason: "" });
    // A turn's decisions are all made before any is carried out, so two last senders can have been let through.
    const isBusy = this.#running.has(id) && "another power action is under way";
    const objection = validForMs > 0 ? isBusy || this.objection(id, action, terms)?.reason : "it was not sent in time";
    if (!node || objection) return this.#answer(id, key, { status: "expired", reason: objection ?? "" });
    const operation = { key, action, terms, committed: false };
    book.change(id, { operation });
    this.#begin(node, operation);
  }

  /** Leaves the node's operation as it stands. */
  abandon(id: NodeId): void {
    this.#running.get(id)?.abort();
    this.#running.delete(id);
  }

  close(): void {
    for (const id of this.#running.keys()) this.abandon(id);
  }

  #begin(node: FleetNode, operation: Operation): void {
    const stop = new AbortController();
    const { signal } = stop;
    this.#running.set(node.id, stop);
    this.#plant.wiring.update(node);
    const confirm = (): void => {
      signal.throwIfAborted();
      const { key, action, terms } = operation;
      const reason = this.#gate.secondThought(node.id, key) ?? this.objection(node.id, action, terms)?.reason;
      if (reason !== undefined) throw new Reconsider(reason);
    };
    void PROCEDURES[operation.action.type]({ plant: this.#plant, node, operation, signal, confirm })
      .then((reason): Result => ({ status: "done", reason }), resultOf)
      .then((result) => signal.aborted || this.#end(node, result));
  }

  #end(node: FleetNode, result: Result): void {
    const { core, book, wiring, tree } = this.#plant;
    const operation = { ...book.of(node.id).operation!, result };
    book.change(node.id, { operation });
    this.#running.delete(node.id);
    if (operation.action.type !== "wake") tree.bar(node.id, undefined);
    wiring.update(node);
    if (result.status === "failed" || result.status === "refused") raisePowerAlarm(core.alerts, node, operation);
    this.#answer(node.id, operation.key, result);
  }

  #answer(node: NodeId, key: string, result: Result): void {
    this.#gate.answered(node, { key, ...result, output: "" });
  }
}
