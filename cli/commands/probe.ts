import { statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Option, type Command } from "commander";
import { readChecksOnce } from "../../agent/checks/once.ts";
import { readAgentConfig } from "../../agent/config.ts";
import { Baseline } from "../../agent/probes/baseline.ts";
import { defaultProbesConfig } from "../../shared/probes/defaults.ts";
import { machineProbes } from "../../agent/probes/list.ts";
import { NOTHING, type Probe } from "../../agent/probes/probe.ts";
import type { FactValue } from "../../shared/facts/fact.ts";
import { probeFacts } from "../../shared/facts/catalogue.ts";
import type { Labels, ProbeHealth } from "../../shared/node.ts";
import { checkMetrics } from "../../shared/prometheus/check-metrics.ts";
import { nodeMetrics } from "../../shared/prometheus/node-metrics.ts";
import { prometheusText, type MetricFamily } from "../../shared/prometheus/text.ts";
import { messageOf, Refusal } from "../../shared/refusal.ts";
import type { Sample } from "../../shared/series.ts";
import { withExamples } from "../examples.ts";
import { printJson, printLine, printRemark, printTable, printText } from "../output.ts";

interface Options {
  procfs: string;
  sysfs: string;
  config?: string;
  format: "table" | "prometheus";
  json?: true;
}

interface Result {
  health: ProbeHealth;
  sample?: Sample;
}

interface FactRow {
  fact: string;
  params: Labels;
  value: FactValue | null;
  unit: string;
}

/** Rates are the change between two reads this far apart. */
const RATE_WINDOW_MS = 500;

const SYMBOLS: Record<string, string> = { celsius: "°C", watts: "W", rpm: "rpm" };

const PROBE_UP: MetricFamily = { name: "wakeherd_probe_success", type: "gauge", help: "1 if the probe could read." };

async function run(probe: Probe, withRates: boolean): Promise<Result[]> {
  const baseline = new Baseline();
  try {
    if (withRates) {
      baseline.advance(await probe.read(), performance.now());
      await sleep(RATE_WINDOW_MS);
    }
    const reading = await probe.read();
    if (reading === NOTHING) return [];
    const { failure } = reading;
    const health: ProbeHealth = { probe: probe.name, status: failure ? "failure" : "ok", detail: failure ?? "" };
    return [{ health, sample: baseline.advance(reading, performance.now()) }];
  } catch (error) {
    return [{ health: { probe: probe.name, status: "error", detail: messageOf(error) } }];
  }
}

function factRows(sample: Sample): FactRow[] {
  const facts = [...probeFacts.values()].filter(({ probe }) => probe === sample.layout.probe);
  const rows = facts.flatMap((fact) =>
    fact.bind(sample.layout).map((instance, order) => ({
      order,
      param: fact.param ?? "",
      row: { fact: fact.name, params: instance.params, value: instance.read(sample) ?? null, unit: fact.unit },
    })),
  );
  return rows.sort((a, b) => a.param.localeCompare(b.param) || a.order - b.order).map(({ row }) => row);
}

function readable({ value, unit }: FactRow): string | boolean | null {
  if (typeof value !== "number") return value;
  if (unit === "percent") return `${value.toFixed(1)} %`;
  if (unit === "seconds") return value < 1 ? `${(value * 1000).toFixed(2)} ms` : `${Number(value.toFixed(2))} s`;
  if (unit in SYMBOLS) return `${Number(value.toFixed(1))} ${SYMBOLS[unit]}`;
  if (!unit.startsWith("bytes")) return String(Number(value.toFixed(2)));
  const power = Math.min(5, Math.floor(Math.log2(Math.max(1, value)) / 10));
  const prefix = ["", "Ki", "Mi", "Gi", "Ti", "Pi"][power]!;
  return `${(value / 1024 ** power).toFixed(power > 0 ? 1 : 0)} ${prefix}${unit.replace("bytes", "B")}`;
}

function print(results: Result[], texts: Record<string, string>, options: Options): void {
  const samples = results.flatMap(({ sample }) => sample ?? []);
  const health = results.map((result) => result.health);
  if (options.format === "prometheus") {
    const up = health.map(({ probe, status }) => ({
      family: PROBE_UP,
      labels: { probe },
      value: +(status !== "error"),
    }));
    printText(prometheusText([...samples.flatMap(nodeMetrics), ...samples.flatMap(checkMetrics), ...up]));
    return;
  }
  const facts = samples.flatMap(factRows);
  if (options.json) return printJson({ time: new Date().toISOString(), facts, health, texts });
  const columns = { FACT: (row: FactRow) => row.fact, OF: (row: FactRow) => Object.values(row.params).join() };
  printTable(facts, { ...columns, VALUE: readable }, "No probe could read.");
  for (const [check, text] of Object.entries(texts))
    for (const line of text.split("\n")) printLine(`${check}: ${line}`);
}

export function define(command: Command): void {
  withExamples(command, {
    "Every fact of this machine": "wakeherd probe",
    "What an agent with this config would see": "wakeherd probe --config /etc/wakeherd/agent.jsonc --json",
    "The raw series, under node_exporter's names": "wakeherd probe --format prometheus",
  })
    .option("--procfs <dir>", "where /proc is", "/proc")
    .option("--sysfs <dir>", "where /sys is", "/sys")
    .option(
      "--config <file>",
      "an agent's config, for its choice of probes and devices, its process groups and its checks",
    )
    .addOption(
      new Option("--format <format>", "facts in a table, or raw series under node_exporter's names")
        .choices(["table", "prometheus"])
        .default("table"),
    )
    .addOption(new Option("--json", "print the facts and each probe's health as JSON").conflicts("format"))
    .action(async (options: Options) => {
      if (options.procfs !== "/proc" && !statSync(options.procfs, { throwIfNoEntry: false })?.isDirectory()) {
        throw new Refusal(`${options.procfs} is not a folder; --procfs takes one that is laid out like /proc`);
      }
      const isRaw = options.format === "prometheus";
      // One reading leaves no history behind, so it can afford the interfaces that an agent leaves out.
      const everything = { allSeries: true, interfaces: { include: ["*"], exclude: [] } };
      const config = options.config === undefined ? undefined : readAgentConfig(options.config);
      const probes = machineProbes(config ?? { ...defaultProbesConfig, ...(isRaw && everything) }, options);
      const results = (await Promise.all(probes.map((probe) => run(probe, !isRaw)))).flat();
      const checked = await readChecksOnce(config && (config.probes?.includes("checks") ?? true) ? config.checks : {});
      for (const probe of checked.probes) results.push(...(await run(probe, false)));
      for (const probe of probes) probe.close?.();
      for (const { probe, status, detail } of results.map(({ health }) => health)) {
        if (status !== "ok") printRemark(`${probe}: ${detail}`);
      }
      print(results, checked.texts, options);
      if (results.every(({ sample }) => !sample?.values.some(Number.isFinite))) process.exitCode = 1;
    });
}
