// The second thread of large queries. It leaves every node that it has trouble with to the main thread, which reports it.
import { parentPort, workerData } from "node:worker_threads";
import { probeFacts } from "../../../shared/facts/catalogue.ts";
import { Reader } from "../reader.ts";
import { Ledger } from "../store/ledger.ts";
import { openReadOnly } from "../store/read-only.ts";
import { Shelves } from "../store/shelves.ts";
import { Allowance } from "./allowance.ts";
import { Gatherer, NOTHING_REMOTE, type Gathered } from "./gather.ts";
import type { Batch, ThreadData } from "./thread.ts";

/** A batch ends early after so many points or so long, which bounds what is wasted on a query that has stopped. */
const MOST_POINTS = 100_000;
const LONGEST_MS = 1000;

const { path, hasEnded, answers } = workerData as ThreadData;
let batch: Batch;
let connection: { reader: Reader; isClosed: boolean; close(): void } | undefined;
let isStopping = false;

function connect(): NonNullable<typeof connection> {
  const database = openReadOnly(path);
  const reader = new Reader({
    shelves: new Shelves(database),
    ledger: new Ledger(database),
    open: (node) => batch.nodes.find(({ id }) => id === node)!.open,
    reportDamage() {},
  });
  return { reader, isClosed: false, close: () => database.close() };
}

async function gatherBatch(into: (Gathered | undefined)[]): Promise<void> {
  connection ??= connect();
  const usage = { queries: 0, points: 0 };
  const allowance = new Allowance(usage, AbortSignal.timeout(LONGEST_MS));
  const ask = { ...batch.ask, fact: probeFacts.get(batch.ask.fact)! };
  const gatherer = new Gatherer(connection, allowance, ask);
  try {
    for (const { id } of batch.nodes) {
      const gathered = await gatherer.gather(id, NOTHING_REMOTE);
      into.push(gathered.damaged > 0 ? undefined : gathered);
      if (usage.points > MOST_POINTS) return;
    }
  } finally {
    allowance.release();
  }
}

async function answer(next: Batch): Promise<void> {
  if (isStopping) return;
  batch = next;
  const results: (Gathered | undefined)[] = [];
  await gatherBatch(results).catch(() => {});
  // They are copied: once a thread has handed a buffer over, V8 checks for that at every use of a typed array.
  answers.postMessage(results);
}

function end(): void {
  connection?.close();
  parentPort!.close();
  Atomics.store(hasEnded, 0, 1);
  Atomics.notify(hasEnded, 0);
}

let queue = Promise.resolve();
parentPort!.on("message", (next: Batch | "stop") => {
  isStopping ||= next === "stop";
  if (connection) connection.isClosed = isStopping;
  queue = queue.then(() => (next === "stop" ? end() : answer(next)));
});
