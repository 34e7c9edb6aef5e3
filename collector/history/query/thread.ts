import { statSync } from "node:fs";
import { availableParallelism } from "node:os";
import { MessageChannel, receiveMessageOnPort, Worker, type MessagePort } from "node:worker_threads";
import { installPath } from "../../../shared/install.ts";
import type { Log } from "../../../shared/log.ts";
import type { NodeId } from "../../../shared/node.ts";
import type { ReceivedSegment } from "../segment.ts";
import type { Ask, Gathered } from "./gather.ts";

/** Other work may hold up the main thread, so it needs work in hand. */
const MOST_BATCHES = 3;
/** SQLite's log cannot start afresh while another connection reads without a break. */
const LONGEST_LOG_BYTES = 32_000_000;
const LONGEST_STOP_MS = 10_000;

export interface ThreadData {
  path: string;
  hasEnded: Int32Array;
  answers: MessagePort;
}

export interface Batch {
  ask: Omit<Ask, "fact"> & { fact: string };
  nodes: { id: NodeId; open: readonly ReceivedSegment[] }[];
}

/** A second thread that gathers nodes for one large query at a time. It starts with the first. */
export class QueryThread {
  /** Whether a query is using it. */
  isTaken = availableParallelism() < 2;
  readonly #path: string;
  readonly #log: Log;
  readonly #open: (node: NodeId) => readonly ReceivedSegment[];
  readonly #hasEnded = new Int32Array(new SharedArrayBuffer(4));
  #worker: Worker | undefined;
  #answers: MessagePort | undefined;
  #waiting: ((results: (Gathered | undefined)[]) => void)[] = [];

  constructor(path: string, log: Log, open: (node: NodeId) => readonly ReceivedSegment[]) {
    this.#path = path;
    this.#log = log;
    this.#open = open;
  }

  get hasRoom(): boolean {
    if (this.#waiting.length >= MOST_BATCHES) return false;
    return (statSync(`${this.#path}-wal`, { throwIfNoEntry: false })?.size ?? 0) < LONGEST_LOG_BYTES;
  }

  /** Takes an answer that has come, without waiting for the event loop to turn. */
  poll(): void {
    const answer = this.#answers && receiveMessageOnPort(this.#answers);
    if (answer) this.#waiting.shift()?.(answer.message as (Gathered | undefined)[]);
  }

  /** It may leave out any of the nodes, and does so at any fault. */
  gather(ask: Ask, ids: readonly NodeId[]): Promise<(Gathered | undefined)[]> {
    // What is stored in the meantime is not counted twice, since the thread too asks the ledger.
    const nodes = ids.map((id) => ({ id, open: this.#open(id) }));
    (this.#worker ??= this.#start()).postMessage({ ask: { ...ask, fact: ask.fact.name }, nodes } satisfies Batch);
    return new Promise((resolve) => this.#waiting.push(resolve));
  }

  /**
   * It waits for the thread to end by itself. Ending it inside a call to SQLite would abort the whole process, and
   * SQLite's log cannot be emptied while it reads.
   */
  close(): void {
    if (!this.#worker) return;
    this.#worker.postMessage("stop");
    Atomics.wait(this.#hasEnded, 0, 0, LONGEST_STOP_MS);
  }

  #start(): Worker {
    // Frequent small collections free the bytes that SQLite gave before those bring on a full one.
    const resourceLimits = { maxYoungGenerationSizeMb: 3 };
    const { port1, port2: answers } = new MessageChannel();
    const workerData: ThreadData = { path: this.#path, hasEnded: this.#hasEnded, answers };
    const worker = new Worker(installPath("dist/query-thread.js"), {
      workerData,
      resourceLimits,
      transferList: [answers],
    });
    this.#answers = port1.on("message", (results: (Gathered | undefined)[]) => this.#waiting.shift()?.(results));
    port1.unref();
    worker.on("error", (error) => this.#log.error(`queries go on without their second thread: ${error.message}`));
    worker.on("exit", () => {
      port1.close();
      this.#worker = this.#answers = undefined;
      for (const resolve of this.#waiting.splice(0)) resolve([]);
    });
    worker.unref();
    return worker;
  }
}
