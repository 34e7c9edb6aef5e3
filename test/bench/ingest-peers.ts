// Prometheus and VictoriaMetrics taking in the readings of generated machines, once a second and with no rules.
import { spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { compress } from "snappyjs";
import { exposureOf, metricOf, type Metric } from "../../collector/metrics/metric.ts";
import { encodeLabels, WriteRequest } from "../../collector/remote/write-request.ts";
import { labelPairs } from "../../shared/prometheus/text.ts";
import { until } from "../support/daemons.ts";
import { GeneratedMachine } from "./generated-machine.ts";

/** 10,000 samples, which is what its own agent sends at a time. */
const MACHINES_A_WRITE = 200;

export interface IngestPeer {
  pid: number;
  /** How many samples it has taken in, by its own count. */
  samples(): Promise<number>;
}

const metrics: Metric[] = new GeneratedMachine(0).samples.flatMap(({ layout: { probe, series } }) =>
  series.map(({ name, labels = {} }) => {
    const family = { name: `node_${probe}_${name}`, type: "gauge" as const, help: "" };
    return metricOf(exposureOf(probe, { name, labels }) ?? { name: family.name, family, labels });
  }),
);

function forEachValue(machine: GeneratedMachine, take: (index: number, value: number) => void): void {
  let index = 0;
  for (const { values } of machine.step()) for (const value of values) take(index++, value);
}

async function start(program: string, flags: string[], url: string, counter: RegExp): Promise<IngestPeer> {
  const { pid } = spawn(program, flags, { stdio: ["ignore", 2, 2] });
  const samples = async (): Promise<number> => {
    const counts = [...(await (await fetch(`${url}/metrics`)).text()).matchAll(counter)];
    return counts.reduce((sum, [, count]) => sum + Number(count), 0);
  };
  await until(`${program} answers`, async () => (await samples()) >= 0);
  return { pid: pid!, samples };
}

/** It scrapes each machine over a connection that it keeps, without TLS or compression. */
export function scrapingPrometheus(folder: string, count: number): Promise<IngestPeer> {
  const machines = new Map<string, GeneratedMachine>();
  for (let seed = 0; seed < count; seed++) {
    machines.set(`127.255.${Math.floor(seed / 250)}.${1 + (seed % 250)}`, new GeneratedMachine(seed));
  }
  const names = metrics.map(({ name, labels }) => `${name}{${labelPairs(labels)}} `);
  createServer({ keepAliveTimeout: 60_000 }, (request, response) => {
    let page = "";
    forEachValue(machines.get(request.socket.localAddress!)!, (index, value) => (page += `${names[index]}${value}\n`));
    response.setHeader("content-type", "text/plain; version=0.0.4").end(page);
  }).listen({ host: "0.0.0.0", port: 9100, backlog: count });
  const targets = [...machines.keys()].map((address) => `${address}:9100`);
  const config = {
    global: { scrape_interval: "1s" },
    scrape_configs: [{ job_name: "node", static_configs: [{ targets }] }],
  };
  writeFileSync(join(folder, "prometheus.yml"), JSON.stringify(config));
  const flags = [
    `--config.file=${join(folder, "prometheus.yml")}`,
    `--storage.tsdb.path=${join(folder, "prometheus")}`,
    "--web.listen-address=127.0.0.1:9090",
    "--log.level=error",
  ];
  return start(
    "prometheus",
    flags,
    "http://127.0.0.1:9090",
    /^prometheus_tsdb_head_samples_appended_total\S* (\S+)$/gm,
  );
}

/** It gets remote writes in bulk, without TLS. */
export async function writtenToVictoria(folder: string, count: number): Promise<IngestPeer> {
  const url = "http://127.0.0.1:8428";
  const flags = [
    `-storageDataPath=${join(folder, "victoria")}`,
    "-httpListenAddr=127.0.0.1:8428",
    "-loggerLevel=ERROR",
  ];
  const peer = await start("victoria-metrics", flags, url, /^vm_rows_inserted_total\S* (\S+)$/gm);
  const machines = Array.from({ length: count }, (_, seed) => ({
    machine: new GeneratedMachine(seed),
    labels: encodeLabels({ instance: `generated${seed}` }),
  }));
  const request = new WriteRequest("node");
  let next = 0;
  const write = (): void => {
    const now = Date.now();
    for (const { machine, labels } of machines.slice(next, next + MACHINES_A_WRITE)) {
      forEachValue(machine, (index, value) => {
        request.begin(metrics[index]!, labels, 1);
        request.sample(now, value);
        request.end();
      });
    }
    next = next + MACHINES_A_WRITE < count ? next + MACHINES_A_WRITE : 0;
    void fetch(`${url}/api/v1/write`, { method: "POST", body: compress(request.take().bytes) });
  };
  setInterval(write, 1000 / Math.ceil(count / MACHINES_A_WRITE));
  return peer;
}
