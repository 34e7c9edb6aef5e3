// Prometheus and VictoriaMetrics taking in the readings of generated machines, once a second and with no rules.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { compress } from "snappyjs";
import { encodeLabels, WriteRequest } from "../../collector/remote/write-request.ts";
import { until } from "../support/daemons.ts";
import { forEachValue, metrics, startExporters, type ExporterKind } from "./exporters.ts";
import { GeneratedMachine } from "./generated-machine.ts";

/** 10,000 samples, which is what its own agent sends at a time. */
const MACHINES_A_WRITE = 200;

export interface IngestPeer {
  pid: number;
  /** How many samples it has taken in, by its own count. */
  samples(): Promise<number>;
  stop(): Promise<unknown>;
}

async function start(program: string, flags: string[], url: string, counter: RegExp): Promise<IngestPeer> {
  const child = spawn(program, flags, { stdio: ["ignore", 2, 2] });
  const ended = once(child, "exit");
  const samples = async (): Promise<number> => {
    const counts = [...(await (await fetch(`${url}/metrics`)).text()).matchAll(counter)];
    return counts.reduce((sum, [, count]) => sum + Number(count), 0);
  };
  await until(`${program} answers`, async () => (await samples()) >= 0);
  return { pid: child.pid!, samples, stop: () => (child.kill("SIGKILL"), ended) };
}

/** It scrapes each machine over a connection that it keeps. */
export function scrapingPrometheus(parent: string, count: number, kind: ExporterKind): Promise<IngestPeer> {
  const folder = mkdtempSync(join(parent, "prometheus-"));
  const job = { job_name: "node", static_configs: [{ targets: startExporters(count, kind) }] };
  const config = { global: { scrape_interval: "1s" }, scrape_configs: [job] };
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
  const underway = new Set<Promise<Response>>();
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
    const sent = fetch(`${url}/api/v1/write`, { method: "POST", body: compress(request.take().bytes) });
    underway.add(sent);
    void sent.then(() => underway.delete(sent));
  };
  const everyMs = 1000 / Math.ceil(count / MACHINES_A_WRITE);
  // An interval would lose each moment by which it is late.
  const writeAt = (due: number): NodeJS.Timeout =>
    setTimeout(() => {
      write();
      timer = writeAt(due + everyMs);
    }, due - performance.now());
  let timer = writeAt(performance.now());
  const stop = async (): Promise<unknown> => {
    clearTimeout(timer);
    await Promise.all(underway);
    return peer.stop();
  };
  return { ...peer, stop };
}
