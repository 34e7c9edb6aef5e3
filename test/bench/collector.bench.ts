// Two collectors beside Prometheus and VictoriaMetrics, all four at once, each with 2,000 machines of 50 series.
import { setTimeout as sleep } from "node:timers/promises";
import { aggregatorCost } from "./aggregator.bench.ts";
import { inClosedNetwork } from "./apart.ts";
import { installDebian } from "./debian.ts";
import { SERIES_PER_MACHINE } from "./generated-machine.ts";
import { scrapingPrometheus, writtenToVictoria, type IngestPeer } from "./ingest-peers.ts";
import { LoadedCollector, STORE_CYCLE_MS } from "./loaded-collector.ts";
import { row, type Row } from "./row.ts";
import { cpuMs, privateMiB } from "./usage.ts";

const NODES = 2000;
const TRIALS = 2;
const LEAST_SHARE = 0.9;

async function peerCost(peer: IngestPeer): Promise<number> {
  const [before, usedMs] = [await peer.samples(), cpuMs(peer.pid)];
  await sleep(STORE_CYCLE_MS);
  const samples = (await peer.samples()) - before;
  // Failed scrapes cost CPU and bring no samples, which would flatter Wakeherd.
  const due = (NODES * SERIES_PER_MACHINE * STORE_CYCLE_MS) / 1000;
  if (samples < LEAST_SHARE * due) throw new Error(`a peer took in only ${samples} of ${due} samples`);
  return (1000 * (cpuMs(peer.pid) - usedMs)) / samples;
}

async function trials(measureOnce: () => Promise<number>): Promise<number[]> {
  const figures: number[] = [];
  while (figures.length < TRIALS) figures.push(await measureOnce());
  return figures;
}

const ourCost = async (collector: LoadedCollector): Promise<number> =>
  (await collector.cost(STORE_CYCLE_MS)).microsecondsPerSample;

/** Afterwards, since two cores cannot run it beside the rest. */
async function besideUsualScrapes(direct: LoadedCollector, prometheus: IngestPeer): Promise<Row> {
  await sleep(STORE_CYCLE_MS);
  const [ours, figure] = await Promise.all([trials(() => ourCost(direct)), trials(() => peerCost(prometheus))]);
  const peer = { name: "Prometheus, scraping pages like node_exporter's", figure };
  return row({ quantity: "CPU with 50 rules and storage, direct, beside real pages", unit: "µs/sample", ours, peer });
}

export async function measure(): Promise<Row[]> {
  const ours = await Promise.all([LoadedCollector.start(), LoadedCollector.start({ direct: true })]);
  const [behind, direct] = ours;
  const peers: IngestPeer[] = [];
  const started = (peer: IngestPeer): IngestPeer => (peers.push(peer), peer);
  const stopPeers = (): Promise<unknown> => Promise.all(peers.splice(0).map((peer) => peer.stop()));
  try {
    await Promise.all(ours.map((collector) => collector.generators.growTo(NODES).then(() => collector.settle())));
    const victoria = started(await writtenToVictoria(behind.fleet.folder, NODES));
    const prometheus = started(await scrapingPrometheus(behind.fleet.folder, NODES, "bare"));
    await sleep(STORE_CYCLE_MS);

    const [ofBehind, ofDirect, ofVictoria, ofPrometheus] = await Promise.all([
      ...ours.map((collector) => trials(() => ourCost(collector))),
      ...[victoria, prometheus].map((peer) => trials(() => peerCost(peer))),
    ]);
    const pairs = [
      ["behind aggregators", behind, ofBehind!, "VictoriaMetrics", victoria, ofVictoria!, 1 / 3],
      ["direct", direct, ofDirect!, "Prometheus", prometheus, ofPrometheus!, 1 / 4],
    ] as const;
    const rows: Row[] = [];
    for (const [way, collector, cost, name, peer, figure, atMost] of pairs) {
      const memory = { ours: privateMiB(collector.pid), peer: { name, figure: privateMiB(peer.pid) } };
      const quantity = `CPU with 50 rules and storage, ${way}`;
      rows.push(
        row({ quantity, unit: "µs/sample", ours: cost, peer: { name, figure }, target: { atMost } }),
        row({ quantity: `Private memory, ${way}`, unit: "MiB", ...memory }),
      );
      if ((await collector.wrongReadings()) > 0) throw new Error(`the collector lost readings, ${way}`);
    }
    await stopPeers();
    const usual = started(await scrapingPrometheus(direct.fleet.folder, NODES, "usual"));
    return [...rows, await besideUsualScrapes(direct, usual)];
  } finally {
    await stopPeers();
    await Promise.all(ours.map((collector) => collector.end()));
  }
}

/** Generated nodes aggregate inside the generator, so a real aggregator is measured afterwards. */
export async function run(): Promise<Row[]> {
  installDebian("prometheus", "victoria-metrics");
  const rows = await inClosedNetwork<Row[]>(import.meta.url, "measure");
  const { microsecondsPerSample: costs } = await aggregatorCost();
  const { ours, unit, peer } = rows[0]!;
  return [
    ...rows,
    row({ quantity: "CPU of an aggregator", unit, ours: costs }),
    row({ quantity: "CPU of collector and aggregators together", unit, ours: costs.map((cost) => cost + ours), peer }),
  ];
}
