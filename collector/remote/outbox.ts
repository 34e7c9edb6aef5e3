import type { Kind } from "./plan.ts";
import type { Sender } from "./sender.ts";
import { WriteRequest } from "./write-request.ts";

/** About 2,000 series, as Prometheus sends, and little enough to compress within one turn. */
const REQUEST_BYTES = 256 * 1024;
const PARALLEL = 4;

/** Packs nodes' readings into requests, and keeps a few under way. A node's share is never split between two. */
export class Outbox {
  readonly #sender: Sender;
  readonly #request: WriteRequest;
  readonly #underway = new Set<Promise<void>>();
  #kind: Kind = "fresh";
  #afterwards: (() => void)[] = [];

  constructor(sender: Sender, job: string) {
    this.#sender = sender;
    this.#request = new WriteRequest(job);
  }

  /** `write` adds one node's share. `sent` is called once the store has taken or refused it. */
  async add(kind: Kind, write: (request: WriteRequest) => void, sent: () => void): Promise<void> {
    if (kind !== this.#kind) await this.#dispatch();
    this.#kind = kind;
    write(this.#request);
    this.#afterwards.push(sent);
    if (kind === "doubt" || kind === "old" || this.#request.length >= REQUEST_BYTES) await this.#dispatch();
  }

  /** Waits for every answer, so that what is added next cannot overtake anything. */
  async drain(): Promise<void> {
    await this.#dispatch();
    await Promise.all(this.#underway);
  }

  async #dispatch(): Promise<void> {
    const afterwards = this.#afterwards.splice(0);
    const finish = (): void => afterwards.forEach((sent) => sent());
    if (this.#request.samples === 0) return finish();
    while (this.#underway.size >= PARALLEL) await Promise.race(this.#underway);
    const repeat = this.#kind === "repeat" || this.#kind === "doubt";
    const sending = this.#sender.send(this.#request.take(), repeat).then(() => {
      this.#underway.delete(sending);
      finish();
    });
    // Only the collector's end rejects it, and whoever waits next hears of that.
    sending.catch(() => {});
    this.#underway.add(sending);
  }
}
