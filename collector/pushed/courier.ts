import * as z from "zod";
import { PUSHED_TOPIC, type Delivery } from "../../shared/checks/pushed.ts";
import type { NodeId } from "../../shared/node.ts";
import { Refusal } from "../../shared/refusal.ts";
import type { Core, NoteChannel } from "../core.ts";
import type { FleetNode } from "../fleet/fleet.ts";
import type { Plan } from "./plan.ts";
import type { PushStore } from "./store.ts";

const TURN_MS = 50;
/** In one turn, so that a large module on its way to a whole fleet leaves room for heartbeats. */
const NODES_A_TURN = 500;
const BYTES_A_TURN = 256 * 1024;

const text = z.string().max(1000);
const item = z.object({ kind: z.enum(["setting", "check"]), name: z.string().max(64), refusal: text.optional() });
const noteSchema = z.union([
  z.object({ wantsParcel: z.literal(true) }),
  z.object({ receipt: z.object({ digest: text, items: z.array(item).max(500), warning: text.optional() }) }),
]);

/** Brings each node that has a session up to date with the plan, and files its receipts. */
export class Courier {
  plan: Plan;
  readonly #core: Core;
  readonly #notes: NoteChannel;
  readonly #store: PushStore;
  /** The nodes with a session, and the digest that each was last told in it. */
  readonly #told = new Map<NodeId, string | undefined>();
  /** The nodes to look at, and whether each has asked for its parcel. */
  readonly #due = new Map<NodeId, boolean>();
  #timer: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(core: Core, notes: NoteChannel, store: PushStore, plan: Plan) {
    this.#core = core;
    this.#notes = notes;
    this.#store = store;
    this.plan = plan;
    notes.on("begin", (id) => {
      this.#told.set(id, undefined);
      this.#review(id);
    });
    notes.on("note", (id, topic, message) => topic !== PUSHED_TOPIC || this.#closed || this.#hear(id, message));
    // A node that is revoked or removed is told before the tree ends its session, which is the last chance.
    core.fleet.prependListener("change", this.#onChange).prependListener("remove", this.#onRemove);
  }

  follow(plan: Plan): void {
    this.plan = plan;
    for (const id of this.#told.keys()) this.#review(id);
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#timer);
    this.#core.fleet.off("change", this.#onChange).off("remove", this.#onRemove);
  }

  readonly #onChange = ({ id, approved }: FleetNode): void => {
    if (!this.#told.has(id)) return;
    if (approved) this.#review(id);
    else this.#send(id, false);
  };

  readonly #onRemove = ({ id }: FleetNode): void => {
    if (this.#told.get(id)) this.#tell(id, { digest: "" });
    this.#told.delete(id);
    this.#store.setReceipt(id, undefined);
  };

  #review(id: NodeId, hasAsked = false): void {
    if (this.#closed) return;
    this.#due.set(id, hasAsked || (this.#due.get(id) ?? false));
    this.#timer ??= setTimeout(() => this.#turn(), TURN_MS);
  }

  #turn(): void {
    this.#timer = undefined;
    let [nodes, bytes] = [0, 0];
    for (const [id, hasAsked] of this.#due) {
      if (nodes++ === NODES_A_TURN || bytes > BYTES_A_TURN) return this.#review(id);
      this.#due.delete(id);
      bytes += this.#send(id, hasAsked);
    }
  }

  /** Gives the size of the parcel, if it sent one. */
  #send(id: NodeId, hasAsked: boolean): number {
    const node = this.#core.fleet.get(id);
    if (!node) return 0;
    const { digest, parcel, bytes } = this.plan.of(node);
    if ((digest && !parcel) || (!hasAsked && this.#told.get(id) === digest)) return 0;
    this.#tell(id, hasAsked ? { digest, parcel } : { digest });
    return hasAsked ? bytes : 0;
  }

  #tell(id: NodeId, delivery: Delivery): void {
    if (!this.#notes.tell(id, PUSHED_TOPIC, delivery)) return void this.#told.delete(id);
    this.#told.set(id, delivery.digest);
    // A node that holds nothing sends no receipt.
    if (!delivery.digest) this.#store.setReceipt(id, undefined);
  }

  #hear(id: NodeId, message: unknown): void {
    const node = this.#core.fleet.get(id);
    const note = noteSchema.safeParse(message).data;
    if (!note) throw new Refusal("its note about pushed checks is faulty");
    if (!node) return;
    if ("wantsParcel" in note) {
      this.#store.setReceipt(id, undefined);
      return this.#review(id, true);
    }
    const { receipt } = note;
    if (!this.#store.setReceipt(id, receipt.digest ? receipt : undefined)) return;
    const refusals = receipt.items.flatMap(({ kind, name, refusal }) => (refusal ? `${kind} ${name}: ${refusal}` : []));
    const faults = [...(receipt.warning ? [receipt.warning] : []), ...refusals];
    if (faults.length === 0) return;
    const more = faults.length > 1 ? ` (and ${faults.length - 1} more; see \`wakeherd pushed\`)` : "";
    const summary = `${node.name} has not taken all that was pushed: ${faults[0]}${more}`;
    this.#core.events.record({ kind: "push", node: id, message: summary }, "warn");
  }
}
