import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { stepFor } from "../../../collector/history/query/plan.ts";
import { generatedSegments, SEGMENT_FRAMES } from "../../history/generated.ts";
import { SERIES_PER_MACHINE } from "../generated-machine.ts";
import { row, type Row } from "../row.ts";
import type { NodeData } from "./data.ts";
import { encodeSeries, PROMETHEUS, startPrometheus, writeRequest } from "./peers.ts";
import { longestWait, repeated, timed, withCollector } from "./requests.ts";
import { LoadedStore, SEGMENT_MS } from "./store.ts";

const NODES = 1000;
const KINDS = 10;
const POINTS = 500;
const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;

const BUSY = ["user", "nice", "system", "irq", "softirq", "steal"];
const rates = (modes: string[], nodes: string, step: string): string =>
  modes.map((mode) => `rate(cpu_${mode}${nodes}[${step}])`).join("+");

/** Each fact in PromQL, with every series read once. */
const PROMQL: Record<string, (nodes: string, step: string) => string> = {
  "network.receiveBytesPerSecond": (nodes, step) => `rate(network_receive_bytes${nodes}[${step}])`,
  "cpu.busyPercent": (nodes, step) =>
    `100/(1+(${rates(["idle", "iowait"], nodes, step)})/(${rates(BUSY, nodes, step)}))`,
};

function fleetUntil(end: number): NodeData[] {
  const lasting = (ms: number, seed: number) => ({
    segments: generatedSegments(seed, ms / SEGMENT_MS),
    offsetMs: end - ms,
  });
  const kinds = Array.from({ length: KINDS }, (_, seed) => lasting(HOUR_MS, seed));
  return Array.from({ length: NODES }, (_, index) => (index === 0 ? lasting(DAY_MS, KINDS) : kinds[index % KINDS]!));
}

/** It gets only the series that the queries read, which saves minutes and can only help it. */
export async function loadPrometheus(folder: string, end: number): Promise<void> {
  const prometheus = await startPrometheus(folder);
  const encoded = new Map<NodeData, ReturnType<typeof encodeSeries>>();
  let samples = 0;
  let last: Promise<unknown> | undefined;
  for (const [index, node] of fleetUntil(end).entries()) {
    if (!encoded.has(node)) encoded.set(node, encodeSeries(node, /^cpu_(?!cores)|^network_receive_bytes/));
    for (const { count } of encoded.get(node)!) samples += count;
    const request = writeRequest(`n${index + 1}`, encoded.get(node)!);
    await last;
    last = prometheus.write(request);
  }
  await last;
  await prometheus.compact(samples);
  await prometheus.stop();
}

async function compare(socketPath: string, fact: string, isFleet: boolean, end: number): Promise<Row[]> {
  const rangeMs = isFleet ? HOUR_MS : DAY_MS;
  const stepMs = isFleet ? rangeMs / POINTS : stepFor(rangeMs, POINTS);
  const step = `${stepMs}ms`;
  const ours = { fact, since: `${end - rangeMs}`, until: `${end - 1}`, step, ...(!isFleet && { nodes: "n1" }) };
  const query = PROMQL[fact]!(isFleet ? "" : '{instance="n1"}', step);
  const theirs = { query, start: `${(end - rangeMs + stepMs) / 1000}`, end: `${end / 1000}`, step };
  const { hostname, port } = new URL(PROMETHEUS);
  const requests = [
    { socketPath, path: `/api/query?${new URLSearchParams(ours).toString()}` },
    { hostname, port, path: `/api/v1/query_range?${new URLSearchParams(theirs).toString()}` },
  ];
  const figures = [];
  for (const request of requests) {
    const { answer, firstMs, warm } = await repeated(request, isFleet ? 3000 : 500);
    const series = answer.data?.result.map(({ values }) => values) ?? answer.map(({ points }) => points);
    if (series.length !== (isFleet ? NODES : 1) || series.some(({ length }) => length !== rangeMs / stepMs)) {
      throw new Error(`${request.path} lost points`);
    }
    figures.push({ firstMs, warm });
  }
  const quantity = `Query of ${isFleet ? "1,000 nodes' hour" : "one node's day"}, ${fact}`;
  const [own, peer] = [figures[0]!, figures[1]!];
  const name = "Prometheus";
  return [
    row({ quantity, unit: "ms", ours: own.warm, peer: { name, figure: peer.warm }, target: { atMost: 0.5 } }),
    row({
      quantity: `${quantity}, the first time`,
      unit: "ms",
      ours: own.firstMs,
      peer: { name, figure: peer.firstMs },
    }),
  ];
}

async function delayRow(socketPath: string, end: number): Promise<Row> {
  const path = `/api/query?fact=cpu.busyPercent&since=${end - HOUR_MS}&until=${end}&step=2s`;
  const quantity = "Longest wait of another request during a query of 1.8 million points";
  const ours = await longestWait(socketPath, timed({ socketPath, path }));
  return row({ quantity, unit: "ms", ours, target: { atMost: 50 } });
}

/** `loadPrometheus` has filled the folder, with the same `end`, which is a whole hour. */
export async function compareQueries(folder: string, end: number): Promise<Row[]> {
  const data = join(folder, "collector");
  mkdirSync(data);
  const nodes = fleetUntil(end);

  const store = new LoadedStore(join(data, "wakeherd.db"));
  store.declare(NODES);
  const before = process.cpuUsage();
  store.load(nodes);
  store.compact();
  const { user, system } = process.cpuUsage(before);
  store.close();
  const samples = SERIES_PER_MACHINE * SEGMENT_FRAMES * nodes.reduce((sum, { segments }) => sum + segments.length, 0);
  const quantity = "CPU to store, merge and fold, commits included";
  const rows = [row({ quantity, unit: "µs/sample", ours: (user + system) / samples, target: { atMost: 0.12 } })];

  const prometheus = await startPrometheus(folder);
  try {
    return await withCollector(data, async (socketPath) => {
      for (const isFleet of [true, false]) {
        for (const fact of Object.keys(PROMQL)) rows.push(...(await compare(socketPath, fact, isFleet, end)));
      }
      return [...rows, await delayRow(socketPath, end)];
    });
  } finally {
    await prometheus.stop();
  }
}
