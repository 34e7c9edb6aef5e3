import { mkdirSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { stepFor } from "../../../collector/history/query/plan.ts";
import { generatedSegments, SEGMENT_FRAMES } from "../../history/generated.ts";
import { SERIES_PER_MACHINE } from "../generated-machine.ts";
import { row, type Row } from "../row.ts";
import { decimalFloats, type NodeData, type Recording, type Recordings } from "./data.ts";
import { encodeSeries, PROMETHEUS, startPrometheus, writeRequest } from "./peers.ts";
import { longestWait, repeated, timed, withCollector } from "./requests.ts";
import { LoadedStore, SEGMENT_MS } from "./store.ts";

const NODES = 1000;
/** Recorded machines have many more series to load. */
const FEWER_NODES = 250;
const KINDS = 10;
const POINTS = 500;
const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;

const BUSY = ["user", "nice", "system", "irq", "softirq", "steal"];
const rates = (modes: string[], nodes: string, step: string): string =>
  modes.map((mode) => `rate(cpu_${mode}${nodes}[${step}])`).join("+");

/** Each fact in PromQL, with every series read once. */
const PROMQL: Record<string, (nodes: string, step: string) => string> = {
  "check.status": (nodes, step) => `avg_over_time(checks_check_status${nodes}[${step}])`,
  "network.receiveBytesPerSecond": (nodes, step) => `rate(network_receive_bytes${nodes}[${step}])`,
  "cpu.busyPercent": (nodes, step) =>
    `100/(1+(${rates(["idle", "iowait"], nodes, step)})/(${rates(BUSY, nodes, step)}))`,
};

const MACHINE_FACTS = ["network.receiveBytesPerSecond", "cpu.busyPercent"];
const QUERIED_SERIES = /^cpu_(?!cores)|^network_receive_bytes|^checks_/;

interface Asked {
  fact: string;
  /** All the nodes' hour, or with 1 that node's day. */
  nodes: number;
  /** Which kind of data, if not generated counters. */
  data?: string;
  /** The name of one check. */
  param?: string;
}

function fleetUntil(end: number): NodeData[] {
  const lasting = (ms: number, seed: number) => ({
    segments: generatedSegments(seed, ms / SEGMENT_MS),
    offsetMs: end - ms,
  });
  const kinds = Array.from({ length: KINDS }, (_, seed) => lasting(HOUR_MS, seed));
  return Array.from({ length: NODES }, (_, index) => (index === 0 ? lasting(DAY_MS, KINDS) : kinds[index % KINDS]!));
}

/** It gets only the series that the queries read, which saves minutes and can only help it. */
export async function loadPrometheus(folder: string, end: number, nodes = fleetUntil(end)): Promise<void> {
  const prometheus = await startPrometheus(folder);
  const encoded = new Map<NodeData, ReturnType<typeof encodeSeries>>();
  let samples = 0;
  let last: Promise<unknown> | undefined;
  for (const [index, node] of nodes.entries()) {
    if (!encoded.has(node)) encoded.set(node, encodeSeries(node, QUERIED_SERIES));
    for (const { count } of encoded.get(node)!) samples += count;
    const request = writeRequest(`n${index + 1}`, encoded.get(node)!);
    await last;
    last = prometheus.write(request);
  }
  await last;
  await prometheus.compact(samples);
  await prometheus.stop();
}

async function compare(socketPath: string, { fact, nodes, data, param }: Asked, end: number): Promise<Row[]> {
  const isFleet = nodes > 1;
  const rangeMs = isFleet ? HOUR_MS : DAY_MS;
  const stepMs = isFleet ? rangeMs / POINTS : stepFor(rangeMs, POINTS);
  const step = `${stepMs}ms`;
  const range = { since: `${end - rangeMs}`, until: `${end - 1}`, step };
  const ours = { fact, ...range, ...(!isFleet && { nodes: "n1" }), ...(param && { param }) };
  const query = PROMQL[fact]!(param ? `{name="${param}"}` : isFleet ? "" : '{instance="n1"}', step);
  const theirs = { query, start: `${(end - rangeMs + stepMs) / 1000}`, end: `${end / 1000}`, step };
  const { hostname, port } = new URL(PROMETHEUS);
  const requests = [
    { socketPath, path: `/api/query?${new URLSearchParams(ours).toString()}` },
    { hostname, port, path: `/api/v1/query_range?${new URLSearchParams(theirs).toString()}` },
  ];
  const figures: { firstMs: number; warm: number[]; count: number }[] = [];
  for (const [at, { answer, firstMs, warm }] of (await repeated(requests, isFleet ? 3000 : 500)).entries()) {
    const series = answer.data?.result.map(({ values }) => values) ?? answer.map(({ points }) => points);
    // A recorded machine may have several interfaces.
    const wanted = figures[0]?.count ?? Math.max(nodes, series.length);
    if (series.length !== wanted || series.some(({ length }) => length !== rangeMs / stepMs)) {
      throw new Error(`${requests[at]!.path} lost points`);
    }
    figures.push({ firstMs, warm, count: series.length });
  }
  const span = isFleet ? `${nodes.toLocaleString("en")} nodes' hour` : "one node's day";
  const quantity = `Query of ${span}, ${[fact, data].filter(Boolean).join(", ")}`;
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

/** Gives the CPU that it took, in µs. */
function loadCollector(folder: string, nodes: readonly NodeData[]): number {
  mkdirSync(join(folder, "collector"));
  const store = new LoadedStore(join(folder, "collector", "wakeherd.db"));
  store.declare(nodes.length);
  const before = process.cpuUsage();
  store.load(nodes);
  store.compact();
  const { user, system } = process.cpuUsage(before);
  store.close();
  return user + system;
}

async function withBoth<Result>(folder: string, use: (socketPath: string) => Promise<Result>): Promise<Result> {
  const prometheus = await startPrometheus(folder);
  return withCollector(join(folder, "collector"), use).finally(() => prometheus.stop());
}

/** `loadPrometheus` has filled the folder, with the same `end`, which is a whole hour. */
export async function compareQueries(folder: string, end: number): Promise<Row[]> {
  const nodes = fleetUntil(end);
  const cpuMicroseconds = loadCollector(folder, nodes);
  const samples = SERIES_PER_MACHINE * SEGMENT_FRAMES * nodes.reduce((sum, { segments }) => sum + segments.length, 0);
  const quantity = "CPU to store, merge and fold, commits included";
  const rows = [row({ quantity, unit: "µs/sample", ours: cpuMicroseconds / samples, target: { atMost: 0.12 } })];
  return withBoth(folder, async (socketPath) => {
    for (const count of [NODES, 1]) {
      for (const fact of MACHINE_FACTS) rows.push(...(await compare(socketPath, { fact, nodes: count }, end)));
    }
    return [...rows, await delayRow(socketPath, end)];
  });
}

/** Each recording's first hour, and decimal fractions, each on every node. */
export async function compareOtherQueries(parent: string, end: number, recordings: Recordings): Promise<Row[]> {
  const count = HOUR_MS / SEGMENT_MS;
  const facts = MACHINE_FACTS.map((fact) => ({ fact }));
  const kinds: { data: string; segments: Recording; asked: Pick<Asked, "fact" | "param">[] }[] = [
    ...Object.entries(recordings).map(([data, all]) => ({ data, segments: all.slice(0, count), asked: facts })),
    { data: "decimal fractions", segments: decimalFloats(0, count), asked: [{ fact: "check.status", param: "s1" }] },
  ];
  const rows: Row[] = [];
  for (const { data, segments, asked } of kinds) {
    if (segments.length < count) throw new Error("the recording must last at least an hour");
    const folder = mkdtempSync(join(parent, "queries-"));
    const nodes = Array<NodeData>(FEWER_NODES).fill({ segments, offsetMs: end - HOUR_MS });
    await loadPrometheus(folder, end, nodes);
    loadCollector(folder, nodes);
    await withBoth(folder, async (socketPath) => {
      for (const each of asked) rows.push(...(await compare(socketPath, { ...each, data, nodes: FEWER_NODES }, end)));
    });
  }
  return rows;
}
