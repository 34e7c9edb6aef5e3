// Generated machines as Prometheus sees them.
import { createServer } from "node:http";
import { gzipSync } from "node:zlib";
import { exposureOf, metricOf, type Metric } from "../../collector/metrics/metric.ts";
import { prometheusText } from "../../shared/prometheus/text.ts";
import { GeneratedMachine } from "./generated-machine.ts";

/**
 * `bare` is the least that Prometheus can be given: only samples. `usual` answers as node_exporter does: with each
 * family's help and type, and with gzip, for which Prometheus 2.42 always asks. Neither has TLS.
 */
export type ExporterKind = "bare" | "usual";

const PORTS = { bare: 9100, usual: 9101 };

export const metrics: Metric[] = new GeneratedMachine(0).samples.flatMap(({ layout: { probe, series } }) =>
  series.map(({ name, labels = {} }) => {
    const family = { name: `node_${probe}_${name}`, type: "gauge" as const, help: "" };
    return metricOf(exposureOf(probe, { name, labels }) ?? { name: family.name, family, labels });
  }),
);

export function forEachValue(machine: GeneratedMachine, take: (index: number, value: number) => void): void {
  let index = 0;
  for (const { values } of machine.step()) for (const value of values) take(index++, value);
}

/** The text before each value, and that value's index. One core could not lay out thousands of pages a second. */
function pageLayout(kind: ExporterKind): { before: string; index: number }[] {
  const page = prometheusText(metrics.map((metric, index) => ({ ...metric, value: index })));
  return [...page.matchAll(/((?:#.*\n)*)(.* )(\d+)\n/g)].map(([, comments, name, index]) => ({
    before: (kind === "usual" ? comments! : "") + name!,
    index: Number(index),
  }));
}

/** Serves `count` machines, each on an address of its own, and gives those addresses with their port. */
export function startExporters(count: number, kind: ExporterKind): string[] {
  const machines = new Map<string, GeneratedMachine>();
  for (let seed = 0; seed < count; seed++) {
    machines.set(`127.255.${Math.floor(seed / 250)}.${1 + (seed % 250)}`, new GeneratedMachine(seed));
  }
  const layout = pageLayout(kind);
  const values: number[] = [];
  createServer({ keepAliveTimeout: 60_000 }, (request, response) => {
    forEachValue(machines.get(request.socket.localAddress!)!, (index, value) => (values[index] = value));
    const page = layout.map(({ before, index }) => `${before}${values[index]}\n`).join("");
    response.setHeader("content-type", "text/plain; version=0.0.4");
    if (kind === "bare") response.end(page);
    else response.setHeader("content-encoding", "gzip").end(gzipSync(page));
  }).listen({ host: "0.0.0.0", port: PORTS[kind], backlog: count });
  return [...machines.keys()].map((address) => `${address}:${PORTS[kind]}`);
}
