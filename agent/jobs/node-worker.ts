import { setTimeout as delay } from "node:timers/promises";
import { formatDuration } from "../../shared/duration.ts";
import type { TaskOrder, WorkerOrder, WorkerReport } from "../../shared/jobs/notes.ts";
import type { Run } from "./launch.ts";
import { Output } from "./output.ts";

const MOST_SAID = 500;
const STOP_TRIES = 3;
const STOP_AGAIN_MS = 2000;

/** One worker on its node. Its start, its tasks and its stop run one after another. */
export class NodeWorker {
  state: WorkerReport["state"] = "starting";
  readonly #order: WorkerOrder;
  /** None if this node does not allow it. */
  readonly #run: Run | undefined;
  readonly #changed: (isUrgent: boolean) => void;
  readonly #abort = new AbortController();
  #detail = "";
  #task: { key: string; output: Output; status?: number } | undefined;
  #busy: Promise<unknown> = Promise.resolve();

  constructor(order: WorkerOrder, run: Run | undefined, changed: (isUrgent: boolean) => void) {
    this.#order = order;
    this.#run = run;
    this.#changed = changed;
  }

  start(): void {
    this.#busy = this.#command(this.#order.start, true, this.#abort.signal).then(({ fault, said }) => {
      if (this.state === "starting")
        this.#become(fault ? "failed" : "ready", fault ? `its start command ${fault}` : said);
    });
  }

  fail(reason: string): void {
    this.#become("failed", reason);
  }

  isNew(task: TaskOrder): boolean {
    return task.key !== this.#task?.key;
  }

  work(order: TaskOrder): void {
    if (this.state !== "ready") return;
    if (!this.isNew(order)) return this.#task!.output.forgetUpTo(order.stored);
    const task = (this.#task = {
      key: order.key,
      output: new Output(order.limit),
      status: undefined as number | undefined,
    });
    const print = (text: string): void => {
      if (task.status !== undefined) return;
      task.output.add(text);
      this.#changed(false);
    };
    const env = { ...this.#order.env, ...order.env };
    this.#busy = this.#busy.then(async () => {
      if (this.#abort.signal.aborted) return;
      const { argv, isBare } = order;
      task.status = await this.#run!({ argv, env, stays: false, isBare, print, abort: this.#abort.signal });
      task.output.end();
      this.#changed(true);
    });
  }

  /** The collector has all of the last task. */
  rest(): void {
    this.#task?.output.forgetUpTo(Infinity);
  }

  remove(): void {
    if (this.state === "stopping" || this.state === "gone") return;
    this.state = "stopping";
    this.#task = undefined;
    this.#abort.abort();
    this.#busy = this.#busy.then(async () => {
      for (let tries = 1; ; tries++) {
        const { fault } = await this.#command(this.#order.stop, false);
        if (!fault || tries === STOP_TRIES) return this.#become("gone", fault ? `its stop command ${fault}` : "");
        await delay(STOP_AGAIN_MS);
      }
    });
  }

  report(mostOutput: number): WorkerReport {
    const report = { id: this.#order.id, state: this.state, detail: this.#detail };
    if (!this.#task) return report;
    const { from, output, isAll } = this.#task.output.next(mostOutput);
    if (from === Infinity) return report;
    return { ...report, task: { key: this.#task.key, from, output, status: isAll ? this.#task.status : undefined } };
  }

  #become(state: WorkerReport["state"], detail: string): void {
    this.state = state;
    this.#detail = detail;
    this.#changed(true);
  }

  async #command(argv: string[], stays: boolean, ended?: AbortSignal): Promise<{ fault?: string; said: string }> {
    if (argv.length === 0 || !this.#run) return { said: "" };
    const { env, patienceMs } = this.#order;
    const tails = { stdout: "", stderr: "" };
    const patience = new AbortController();
    const giveUp = (): void => patience.abort();
    const timer = setTimeout(giveUp, Math.min(patienceMs, 2 ** 31 - 1));
    ended?.addEventListener("abort", giveUp);
    const print = (text: string, stream: keyof typeof tails): void =>
      void (tails[stream] = (tails[stream] + text).slice(-MOST_SAID));
    const status = await this.#run({ argv, env, stays, print, abort: patience.signal });
    clearTimeout(timer);
    if (status === 0) return { said: tails.stdout.trim().split("\n").at(-1)!.trim() };
    const fault = patience.signal.aborted ? `took over ${formatDuration(patienceMs)}` : `exited with status ${status}`;
    return { fault: [fault, tails.stderr.trim()].filter(Boolean).join(": "), said: "" };
  }
}
