import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { AlertBoard } from "../../collector/alerts/board.ts";
import { EventLog } from "../../collector/events.ts";
import { Fleet } from "../../collector/fleet/fleet.ts";
import { historyConfig } from "../../collector/history/config.ts";
import { History } from "../../collector/history/history.ts";
import { answerQuery } from "../../collector/history/query.ts";
import { Database } from "../../collector/storage/database.ts";
import { probeFacts } from "../../shared/facts/catalogue.ts";
import { forecast } from "../../shared/forecast.ts";
import { standardLog } from "../../shared/log.ts";
import { generatedSegment, SEGMENT_FRAMES, SERIES_PER_NODE } from "../history/generated.ts";
import { row, type Row } from "./row.ts";

const NODES = 1000;
const HOUR_MS = 3_600_000;
const SEGMENT_MS = 1000 * SEGMENT_FRAMES;
/** What 10,000 nodes close in the 200 ms between two commits. */
const SEGMENTS_PER_COMMIT = 17;
const TRIALS = 5;

function cpuMsOf(work: () => void): number {
  const before = process.cpuUsage();
  work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

async function measure(history: History, database: Database, path: string): Promise<Row[]> {
  const to = Date.now();
  const kinds = Array.from({ length: 200 }, (_, seed) => generatedSegment(seed));
  const segmentOf = (node: number, index: number) => ({
    node,
    boot: 1e15 + node,
    first: index * SEGMENT_FRAMES + 1,
    last: (index + 1) * SEGMENT_FRAMES,
    offsetMs: to - 24 * HOUR_MS + index * SEGMENT_MS,
    bytes: kinds[(node + 7 * index) % kinds.length]!,
  });
  const store = (segments: ReturnType<typeof segmentOf>[]): void => {
    for (let at = 0; at < segments.length; at += SEGMENTS_PER_COMMIT) {
      if (!history.store(segments.slice(at, at + SEGMENTS_PER_COMMIT))) throw new Error(database.fault);
    }
  };

  // Node 0 has a day, and every other node the last hour of it.
  const perDay = (24 * HOUR_MS) / SEGMENT_MS;
  const perHour = HOUR_MS / SEGMENT_MS;
  const nodes = Array.from({ length: NODES }, (_, index) => ({ id: index + 1, name: `n${index + 1}` }));
  const samplesPerSegment = SEGMENT_FRAMES * SERIES_PER_NODE;
  store(Array.from({ length: perDay }, (_, index) => segmentOf(0, index)));
  const storeUs = Array.from({ length: perHour }, (_, round) => {
    const segments = nodes.map(({ id }) => segmentOf(id, perDay - perHour + round));
    return (1000 * cpuMsOf(() => store(segments))) / (NODES * samplesPerSegment);
  });
  database.get("PRAGMA wal_checkpoint(TRUNCATE)");
  const bytes = statSync(path).size / ((perDay + NODES * perHour) * samplesPerSegment);

  const time = async (asked: typeof nodes, rangeMs: number): Promise<number[]> => {
    const fact = probeFacts.get("cpu.busyPercent")!;
    const trials: number[] = [];
    for (let trial = 0; trial < TRIALS; trial++) {
      const began = performance.now();
      const answer = await answerQuery(history, {
        fact,
        nodes: asked,
        from: to - rangeMs,
        to,
        stepMs: Math.round(rangeMs / 500),
      });
      trials.push(performance.now() - began);
      if (answer.join("").length < 500 * 15 * asked.length) throw new Error("the query lost points");
    }
    return trials;
  };
  const day = await time([{ id: 0, name: "n0" }], 24 * HOUR_MS);
  const delay = monitorEventLoopDelay({ resolution: 1 });
  delay.enable();
  const hour = await time(nodes, HOUR_MS);
  delay.disable();

  return [
    row({
      quantity: "History on disk, indexes included, generated data",
      unit: "B/sample",
      ours: bytes,
      target: { atMost: 0.9 },
    }),
    row({ quantity: "CPU to store, commits included", unit: "µs/sample", ours: storeUs }),
    row({ quantity: "Query: one node's day at 500 points", unit: "ms", ours: day }),
    row({ quantity: "Query: an hour of 1,000 nodes at 500 points", unit: "ms", ours: hour }),
    row({
      quantity: "Event loop delay during that query, p99",
      unit: "ms",
      ours: delay.percentile(99) / 1e6,
      target: { atMost: 50 },
    }),
  ];
}

function forecastRow(): Row {
  const histories = Array.from({ length: 10_000 }, (_, node) =>
    Array.from({ length: 60 }, (__, at) => Math.sin(node * at * at) ** 2),
  );
  const ours = Array.from({ length: TRIALS }, () => cpuMsOf(() => histories.forEach((values) => forecast(values))));
  return row({ quantity: "CPU to forecast 10,000 histories of 60 values", unit: "ms", ours });
}

export async function run(): Promise<Row[]> {
  const folder = mkdtempSync(join(tmpdir(), "wakeherd-bench-"));
  const path = join(folder, "collector.db");
  const log = standardLog();
  const database = new Database(path, log);
  const core = {
    log,
    database,
    events: new EventLog(database, log),
    fleet: new Fleet(),
    alerts: new AlertBoard(database),
  };
  const history = new History(core, { config: historyConfig.parse({}), path, open: () => [] });
  try {
    return [...(await measure(history, database, path)), forecastRow()];
  } finally {
    history.close();
    database.close();
    rmSync(folder, { recursive: true });
  }
}
