// A year cannot be ingested in a benchmark, so its final chunks are put on the shelves as the merges would leave them.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Draft } from "../../../collector/history/codec/envelope.ts";
import { draftRawChunk } from "../../../collector/history/codec/raw-chunk.ts";
import { draftTierChunk } from "../../../collector/history/codec/tier-chunk.ts";
import { everyFrame } from "../../../collector/history/sheet.ts";
import { Summary } from "../../../collector/history/summary.ts";
import { HOURS, MINUTES, RAW, type Tier } from "../../../collector/history/tiers.ts";
import { generatedSegments } from "../../history/generated.ts";
import { row, type Row } from "../row.ts";
import { randomFrom, wandering } from "./data.ts";
import { longestWait, repeated, timed, withCollector } from "./requests.ts";
import { LoadedStore, SEGMENT_MS } from "./store.ts";

const DAY_MS = 86_400_000;
const NODES = 1000;
const FACT = "agent.spoolBytes";
const layout = { probe: "agent", periodMs: 1000, series: [{ name: "spool_bytes" }] };
const level = wandering(randomFrom(1), 0.3);

/** Every node has a year of hours, and some the finer tiers too. Each has one series, or the file would take 75 GB. */
const SHELVED = [
  { tier: HOURS, days: 364, chunkMs: 7 * DAY_MS, nodes: NODES },
  { tier: MINUTES, days: 89, chunkMs: DAY_MS / 3, nodes: 200 },
  { tier: RAW, days: 13, chunkMs: DAY_MS / 48, nodes: 200 },
];

function rawChunk(start: number, chunkMs: number): Generator<void, Draft> {
  const frames = everyFrame(chunkMs / 1000);
  const times = frames.map((frame) => start + 1000 * frame);
  const values = frames.map(() => Math.round(1000 * level()));
  const deltas = values.map((value, at) => value - (values[at - 1] ?? value));
  const table = { layout, frames, elapsed: frames.map(() => 1000), columns: [{ place: 0, values, deltas }] };
  return draftRawChunk({ times, tables: [table] }, true);
}

function tierChunk({ stepMs }: Tier, start: number, chunkMs: number): Generator<void, Draft> {
  const summary = new Summary(false);
  for (let time = start; time < start + chunkMs; time += stepMs) {
    const [min, mean, max] = [level(), level(), level()].sort((a, b) => a - b);
    summary.add(time, stepMs / 1000, stepMs * mean!, 1000 * min!, 1000 * max!);
  }
  return draftTierChunk(new Map([[JSON.stringify([FACT, {}, 1000]), summary]]), stepMs, true);
}

function shelveYear(store: LoadedStore, end: number): void {
  const chunks = SHELVED.flatMap(({ tier, days, chunkMs, nodes }) =>
    Array.from({ length: (days * DAY_MS) / chunkMs }, (_, at) => ({ tier, chunkMs, nodes, until: end - at * chunkMs })),
  );
  for (const { tier, chunkMs, nodes, until } of chunks.sort((a, b) => a.until - b.until)) {
    const work = tier === RAW ? rawChunk(until - chunkMs, chunkMs) : tierChunk(tier, until - chunkMs, chunkMs);
    let step = work.next();
    while (!step.done) step = work.next();
    store.shelve(nodes, tier, step.value);
  }
}

async function startUpRow(what: string, data: string): Promise<Row> {
  const ours: number[] = [];
  for (let run = 0; run < 3; run++) {
    const began = performance.now();
    ours.push(await withCollector(data, async () => performance.now() - began));
  }
  return row({ quantity: `Start-up with 1,000 nodes and ${what}`, unit: "ms", ours });
}

async function queryRows(socketPath: string, end: number): Promise<Row[]> {
  const request = (days: number, rest: string) => ({
    socketPath,
    path: `/api/query?fact=${FACT}&since=${end - days * DAY_MS}&until=${end - 1}&${rest}`,
  });
  const fleetYear = request(364, "step=1d&aggregate=mean");
  const queries = {
    "one node's year": request(364, "nodes=n1&step=1d"),
    "one node's 89 days of minutes": request(89, "nodes=n1&step=270m"),
    "one node's 13 days of single readings": request(13, "nodes=n1&step=2250s"),
    "the mean of 1,000 nodes' year": fleetYear,
  };
  const rows: Row[] = [];
  for (const [what, each] of Object.entries(queries)) {
    const { answer, warm } = (await repeated([each], 1000))[0]!;
    if (answer.length !== 1 || answer[0].points.length < 364) throw new Error(`${each.path} lost points`);
    rows.push(row({ quantity: `Query of ${what}`, unit: "ms", ours: warm }));
  }
  const ours = await longestWait(socketPath, timed(fleetYear));
  return [
    ...rows,
    row({ quantity: "Longest wait of another request meanwhile", unit: "ms", ours, target: { atMost: 50 } }),
  ];
}

/** The limits are lowered, so that nine tenths of the file go and it shrinks, while segments keep coming. */
function retentionRows(path: string, end: number): Row[] {
  const store = new LoadedStore(path, { keep: { raw: "1d", minutes: "7d", hours: "30d" } });
  const segments = generatedSegments(0, 10);
  const nodes = Array.from({ length: NODES }, () => ({ segments, offsetMs: end - SEGMENT_MS }));
  const before = store.chunksBefore(end - DAY_MS);
  const { tidyMs, storeMs } = store.loadWhileTidying(nodes);
  const deleted = before - store.chunksBefore(end - DAY_MS);
  store.close();
  const longest = (what: string, times: number[]): Row =>
    row({
      quantity: `Longest ${what}`,
      unit: "ms",
      ours: times.reduce((a, b) => Math.max(a, b)),
      target: { atMost: 50 },
    });
  return [
    row({
      quantity: "Retention during ingest",
      unit: "µs/chunk",
      ours: (1000 * tidyMs.reduce((a, b) => a + b)) / deleted,
    }),
    longest("step of retention", tidyMs),
    longest("commit of segments meanwhile", storeMs),
  ];
}

export async function measureYear(folder: string): Promise<Row[]> {
  const end = Math.floor(Date.now() / DAY_MS) * DAY_MS;
  const data = join(folder, "year");
  const path = join(data, "wakeherd.db");
  mkdirSync(data);
  let store = new LoadedStore(path);
  store.declare(NODES);
  store.close();
  const empty = await startUpRow("no history", data);
  shelveYear((store = new LoadedStore(path)), end);
  store.close();
  const full = await startUpRow("a year of history", data);
  const queries = await withCollector(data, (socketPath) => queryRows(socketPath, end));
  return [empty, full, ...queries, ...retentionRows(path, end)];
}
