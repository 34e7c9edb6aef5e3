import { setTimeout as sleep } from "node:timers/promises";
import type { NodeJson } from "../../collector/fleet/node-json.ts";
import { messageOf, Refusal } from "../../shared/refusal.ts";

const ASK_EVERY_MS = 1000;
/** A new agent is up within a few heartbeats. */
const MOST_ANSWERS = 60;

/** Waits for nodes to come up, with one question to the collector for all who wait. */
export class Arrivals {
  readonly #list: () => Promise<NodeJson[]>;
  readonly #everyMs: number;
  #next: Promise<Map<string, NodeJson>> | undefined;

  constructor(list: () => Promise<NodeJson[]>, everyMs = ASK_EVERY_MS) {
    this.#list = list;
    this.#everyMs = everyMs;
  }

  async untilUp(id: string, signal: AbortSignal): Promise<NodeJson> {
    let news = "";
    for (let asked = 0; asked < MOST_ANSWERS; asked++) {
      signal.throwIfAborted();
      try {
        const node = (await this.#nextAnswer()).get(id);
        if (node?.state === "up") return node;
        news = node ? `${node.name} is ${node.state}: ${node.stateReason}` : `the collector has no node ${id}`;
      } catch (error) {
        news = messageOf(error); // An upgrade of its own host restarts the collector.
      }
    }
    throw new Refusal(`the agent is installed, but ${news}; see journalctl -u wakeherd-agent there`);
  }

  /** Always from a question that is asked later, since an earlier answer may tell of the agent before its upgrade. */
  #nextAnswer(): Promise<Map<string, NodeJson>> {
    return (this.#next ??= sleep(this.#everyMs).then(async () => {
      this.#next = undefined;
      return new Map((await this.#list()).map((node) => [node.id, node]));
    }));
  }
}
