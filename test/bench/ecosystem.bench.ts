import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { historyConfig } from "../../collector/history/config.ts";
import { History } from "../../collector/history/history.ts";
import { metricsRoutes } from "../../collector/metrics/routes.ts";
import { Vitals } from "../../collector/metrics/vitals.ts";
import { remoteConfig } from "../../collector/remote/config.ts";
import { assembleRemote } from "../../collector/remote/start.ts";
import { segmentBytes } from "../history/frames.ts";
import { Store } from "../lab/stores.ts";
import { until } from "../support/daemons.ts";
import { fleetNode, openCore } from "../support/core.ts";
import { served } from "../support/routes.ts";
import { inClosedNetwork } from "./apart.ts";
import { installDebian } from "./debian.ts";
import { GeneratedMachine, SERIES_PER_MACHINE } from "./generated-machine.ts";
import { row, type Row } from "./row.ts";

const NODES = 10_000;
const TRIALS = 5;
const OUTAGE_SECONDS = 120;
const KINDS_OF_SEGMENT = 100;

/** The CPU time of all threads, and how long other work had to wait. */
async function cost(work: () => Promise<unknown>) {
  const delay = monitorEventLoopDelay({ resolution: 1 });
  const before = process.cpuUsage();
  delay.enable();
  await work();
  delay.disable();
  const { user, system } = process.cpuUsage(before);
  return { cpuMs: (user + system) / 1000, delayMs: delay.percentile(99) / 1e6 };
}

async function trials(work: () => ReturnType<typeof cost>) {
  const all: Awaited<ReturnType<typeof cost>>[] = [];
  for (let trial = 0; trial < TRIALS; trial++) all.push(await work());
  return { cpuMs: all.map(({ cpuMs }) => cpuMs), delayMs: all.map(({ delayMs }) => delayMs) };
}

function segmentOf(seed: number): Buffer {
  const machine = new GeneratedMachine(seed);
  return segmentBytes(
    (function* () {
      for (let second = 0; second < OUTAGE_SECONDS; second++) yield { time: 1000 * second, samples: machine.step() };
    })(),
  );
}

export async function measure(): Promise<Row[]> {
  const folder = mkdtempSync(join(tmpdir(), "wakeherd-bench-"));
  const store = await Store.victoriaMetrics();
  const path = join(folder, "collector.db");
  const core = openCore(path);
  let now = Math.floor(Date.now() / 10_000) * 10_000 - 3_600_000;
  const clock = (): number => now;
  const nodes = Array.from({ length: NODES }, (_, at) => ({
    node: fleetNode(at + 1),
    machine: new GeneratedMachine(at),
  }));
  for (const { node } of nodes) core.fleet.add(node);
  const history = new History(core, { config: historyConfig.parse({}), path, open: () => [], clock });
  const config = remoteConfig(".").parse({ write: store.write });
  const parts = { history, intake: { isReplaying: () => false }, fingerprint: "" };
  const remote = assembleRemote(core, config, parts, { wall: clock, steady: clock });
  const report = (seconds: number): void => {
    for (const end = now + 1000 * seconds; now < end; now += 1000) {
      for (const { node, machine } of nodes) core.fleet.receive(node, machine.samples, now, performance.now());
    }
  };
  const step = (): void => nodes.forEach(({ machine }) => machine.step());
  const sendAll = async (): Promise<void> => {
    while (await remote.round());
  };
  const sent = (): number => [...remote.points()].find(({ labels }) => labels.outcome === "stored")!.value;

  try {
    // Picking is timed with sending, but the pause is the sending's alone: real frames do not all come in one turn.
    const writing = await trials(async () => {
      step();
      const picking = await cost(async () => report(10));
      const sending = await cost(sendAll);
      return { ...sending, cpuMs: picking.cpuMs + sending.cpuMs };
    });
    const samples = NODES * SERIES_PER_MACHINE;
    if (sent() !== TRIALS * samples) throw new Error(`the store took ${sent()} samples`);

    const vitals = new Vitals(core, { backlog: 0 });
    const app = served(metricsRoutes(core.fleet, vitals, () => []));
    let bytes = 0;
    const scraping = await trials(() => {
      for (const { node, machine } of nodes)
        core.fleet.receive(node, machine.samples, now - 1000, performance.now() + 60_000);
      return cost(async () => {
        bytes = 0;
        const { body } = await app.request("/metrics", { headers: { "accept-encoding": "gzip" } });
        for await (const piece of body!) bytes += piece.length;
      });
    });
    const lines = (await (await app.request("/metrics")).text()).split("\n").length;

    const kinds = Array.from({ length: KINDS_OF_SEGMENT }, (_, seed) => segmentOf(seed));
    const span = { boot: 7, first: 1, last: OUTAGE_SECONDS, offsetMs: now };
    history.store(nodes.map(({ node: { id } }) => ({ ...span, node: id, bytes: kinds[id % kinds.length]! })));
    now += 1000 * (OUTAGE_SECONDS + 10);
    const catchingUp = await cost(sendAll);
    const expected = NODES * (TRIALS + OUTAGE_SECONDS / 10);
    const count = async () => (await store.query("sum(count_over_time(node_load1[2h]))"))[0]!.value[1];
    await until("the store shows every sample", async () => Number(await count()) === expected);

    const pause = { unit: "ms", target: { atMost: 50 } };
    return [
      row({
        quantity: `/metrics of 10,000 nodes, ${Math.round(lines / 1000)}k lines: CPU with gzip`,
        unit: "ms",
        ours: scraping.cpuMs,
      }),
      row({ quantity: "/metrics: size with gzip", unit: "MB", ours: bytes / 1e6 }),
      row({ quantity: "/metrics: event loop delay, p99", ours: scraping.delayMs, ...pause }),
      row({
        quantity: "Remote write of 10,000 nodes every 10 s",
        unit: "% of a core",
        ours: writing.cpuMs.map((ms) => ms / 100),
      }),
      row({ quantity: "Remote write: CPU", unit: "µs/sample", ours: writing.cpuMs.map((ms) => (1000 * ms) / samples) }),
      row({ quantity: "Remote write: event loop delay, p99", ours: writing.delayMs, ...pause }),
      row({
        quantity: "Catching up: CPU for each minute of outage",
        unit: "s",
        ours: catchingUp.cpuMs / 1000 / (OUTAGE_SECONDS / 60),
      }),
      row({ quantity: "Catching up: event loop delay, p99", ours: catchingUp.delayMs, ...pause }),
    ];
  } finally {
    await remote.close();
    history.close();
    core.database.close();
    await store.end();
    rmSync(folder, { recursive: true });
  }
}

export function run(): Promise<Row[]> {
  installDebian("victoria-metrics");
  return inClosedNetwork(import.meta.url, "measure");
}
