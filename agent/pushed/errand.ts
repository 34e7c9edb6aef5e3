import { join } from "node:path";
import { reviveChecks } from "../../shared/checks/check.ts";
import type { Delivery, Parcel, PushedNote, Receipt } from "../../shared/checks/pushed.ts";
import { messageOf } from "../../shared/refusal.ts";
import type { Errand, ErrandContext } from "../errands.ts";
import { Stored } from "../stored.ts";
import { askSideTask } from "../run-side-task.ts";
import type { Admission } from "./admit.ts";

const RETRY_MS = 30_000;

type Context = Pick<ErrandContext, "dataDir" | "config" | "ca" | "adopt" | "log" | "tell">;

interface Held {
  digest: string;
  parcel: Parcel;
}

/** Keeps what the collector has pushed, and runs as much of it as the node's own config allows at each start. */
export class Pushed implements Errand {
  readonly #context: Context;
  readonly #file: Stored<Held>;
  #held: Held | undefined;
  #isSaved = true;
  #receipt: Receipt | undefined;
  #isApplying = false;
  #retry: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(context: Context) {
    this.#context = context;
    this.#file = new Stored(join(context.dataDir, "pushed.json"), context.log);
    this.#held = this.#file.read();
    if (this.#held) void this.#apply();
  }

  receive(message: unknown): void {
    const { digest, parcel } = message as Delivery;
    if (digest === (this.#held?.digest ?? "")) return this.#report();
    // What it has stays in force until the new parcel is here.
    if (digest && !parcel) return this.#tell({ wantsParcel: true });
    this.#held = parcel && { digest, parcel };
    this.#isSaved = false;
    void this.#apply();
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#retry);
  }

  async #apply(): Promise<void> {
    if (this.#isApplying) return;
    this.#isApplying = true;
    clearTimeout(this.#retry);
    const held = this.#held;
    const digest = held?.digest ?? "";
    try {
      this.#isSaved ||= this.#file.replace(held);
      const warning = this.#isSaved ? undefined : "the node cannot save it, and would lose it at a restart";
      this.#receipt = { digest, items: await this.#adopt(held), warning };
    } catch (error) {
      this.#context.log.error(`cannot apply what the collector pushed: ${messageOf(error)}`);
      this.#receipt = { digest, items: [], warning: messageOf(error).slice(0, 500) };
    }
    this.#isApplying = false;
    if (this.#closed) return;
    if (this.#held !== held) return this.#apply();
    if (this.#receipt.warning) this.#retry = setTimeout(() => void this.#apply(), RETRY_MS);
    this.#report();
  }

  async #adopt(held: Held | undefined): Promise<Receipt["items"]> {
    const { config: own, ca, log } = this.#context;
    const { settings, checks, items }: Admission = held
      ? await askSideTask(["pushed"], 60_000, {}, JSON.stringify({ parcel: held.parcel, own, ca }))
      : { settings: {}, checks: {}, items: [] };
    if (this.#closed) return items;
    reviveChecks(checks);
    await this.#context.adopt({ ...own, ...settings, checks: { ...own.checks, ...checks } });
    const refused = items.filter(({ refusal }) => refusal);
    for (const { kind, name, refusal } of refused) log.warn(`the pushed ${kind} ${name} is refused: ${refusal}`);
    log.info(`pushed settings and checks in force: ${items.length - refused.length}`);
    return items;
  }

  #report(): void {
    if (this.#receipt && !this.#isApplying) this.#tell({ receipt: this.#receipt });
  }

  #tell(note: PushedNote): void {
    this.#context.tell(note);
  }
}
