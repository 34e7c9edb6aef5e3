import type { Orders, ReplicaReport } from "../../shared/deployments/notes.ts";
import { messageOf } from "../../shared/refusal.ts";
import type { Errand, ErrandContext } from "../errands.ts";
import type { Hosting } from "./hosting.ts";

const NOTHING: ReplicaReport = { templates: [], replicas: [], stopped: [], follows: [] };

/** Loads the rest only on a node whose config has a part in deployments. */
export class ReplicasErrand implements Errand {
  readonly #context: ErrandContext;
  readonly #hosting: Promise<Hosting> | undefined;

  constructor(context: ErrandContext) {
    this.#context = context;
    const { templates, endpoints } = context.config;
    if (templates.length + Object.keys(endpoints).length === 0) return;
    this.#hosting = import("./hosting.ts").then(({ Hosting }) => new Hosting(context));
    this.#withHosting((hosting) => hosting.report());
  }

  receive(message: unknown): void {
    if (this.#hosting) this.#withHosting((hosting) => hosting.obey(message as Orders));
    else this.#context.tell(NOTHING);
  }

  close(): void {
    this.#withHosting((hosting) => hosting.close());
  }

  #withHosting(use: (hosting: Hosting) => void): void {
    this.#hosting?.then(use).catch((error: unknown) => this.#context.log.error(`replicas failed: ${messageOf(error)}`));
  }
}
