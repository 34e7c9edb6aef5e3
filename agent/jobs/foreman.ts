import type { JobOrders, JobsAllowance, JobsReport, WorkerOrder } from "../../shared/jobs/notes.ts";
import { messageOf } from "../../shared/refusal.ts";
import type { Launcher, Run } from "./launch.ts";
import { NodeWorker } from "./node-worker.ts";

/** Output gathers for this long, since the collector waits for its disk on each report. */
const GATHER_MS = 200;
/** In characters, for all workers together. */
const OUTPUT_A_REPORT = 2 ** 18;

interface ForemanOptions {
  /** What the node's own config allows now. */
  allowance(): JobsAllowance | undefined;
  launcher: Launcher;
  report(report: JobsReport): unknown;
}

/** Makes, uses and removes a node's workers as the collector orders, as far as the node allows. */
export class Foreman {
  readonly #options: ForemanOptions;
  readonly #workers = new Map<string, NodeWorker>();
  #account: { key: string; run: Run } | undefined;
  #allowed: Pick<JobsReport, "allows" | "fault"> = { allows: [] };
  #timer: NodeJS.Timeout | undefined;

  constructor(options: ForemanOptions) {
    this.#options = options;
  }

  get isIdle(): boolean {
    return [...this.#workers.values()].every(({ state }) => state === "gone");
  }

  follow({ workers }: JobOrders): void {
    this.#readAllowance();
    const listed = new Set(workers.map(({ id }) => id));
    for (const [id, worker] of this.#workers) {
      if (listed.has(id)) continue;
      if (worker.state === "gone") this.#workers.delete(id);
      else worker.remove();
    }
    for (const order of workers) this.#obey(order);
    this.#changed(false);
  }

  /** Nothing else would remove the workers. */
  close(): void {
    for (const worker of this.#workers.values()) worker.remove();
  }

  #readAllowance(): void {
    try {
      const allowance = this.#options.allowance();
      const key = JSON.stringify(allowance);
      if (allowance && key !== this.#account?.key)
        this.#account = { key, run: this.#options.launcher(allowance.user, allowance.writable) };
      this.#allowed = { allows: allowance?.workers ?? [] };
    } catch (error) {
      this.#allowed = { allows: [], fault: messageOf(error).slice(0, 1000) };
    }
  }

  #obey(order: WorkerOrder): void {
    const { id, type, want, task } = order;
    const isAllowed = this.#allowed.allows.includes(type);
    const refusal = this.#allowed.fault ?? `its node's config does not allow ${type}`;
    let worker = this.#workers.get(id);
    if (!worker) {
      worker = new NodeWorker(order, isAllowed ? this.#account!.run : undefined, (isUrgent) => this.#changed(isUrgent));
      this.#workers.set(id, worker);
      if (want === "keep") worker.fail("its node has restarted, or has lost its worker");
      else if (want === "make" && isAllowed) worker.start();
      else if (want === "make") worker.fail(refusal);
    }
    if (want === "remove") worker.remove();
    else if (!task) worker.rest();
    else if (isAllowed || !worker.isNew(task)) worker.work(task);
    else if (worker.state === "ready") worker.fail(refusal);
  }

  #changed(isUrgent: boolean): void {
    if (this.#timer && !isUrgent) return;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#report(), isUrgent ? 0 : GATHER_MS).unref();
  }

  #report(): void {
    this.#timer = undefined;
    const share = Math.ceil(OUTPUT_A_REPORT / this.#workers.size);
    this.#options.report({
      ...this.#allowed,
      workers: [...this.#workers.values()].map((worker) => worker.report(share)),
    });
  }
}
