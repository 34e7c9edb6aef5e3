import type { JobOrders, JobsReport } from "../../shared/jobs/notes.ts";
import { messageOf } from "../../shared/refusal.ts";
import type { Errand, ErrandContext } from "../errands.ts";
import type { ForemanLink } from "./link.ts";

/** Passes the queue's orders on to the foreman, which is not even loaded on a node that takes no jobs. */
export class JobsErrand implements Errand {
  readonly #context: ErrandContext;
  #link: Promise<ForemanLink> | undefined;

  constructor(context: ErrandContext) {
    this.#context = context;
  }

  receive(message: unknown): void {
    const context = this.#context;
    const orders = message as JobOrders;
    if (!this.#link && !context.config.jobs && orders.workers.length === 0) {
      context.tell({ allows: [], workers: [] } satisfies JobsReport);
      return;
    }
    this.#link ??= import("./link.ts").then(({ linkToForeman }) => linkToForeman(context));
    this.#link
      .then((link) => link.follow(orders))
      .catch((error: unknown) => context.log.warn(`cannot follow the job queue's orders: ${messageOf(error)}`));
  }

  close(): void {
    void this.#link?.then((link) => link.close());
  }
}
