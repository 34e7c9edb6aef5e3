// The shipped agent, as a member behind an aggregator, beside collectd and node_exporter in one run. Each watches CPU,
// memory, load, disks, filesystems and interfaces at an interval of one second, with its defaults otherwise.
import { execFileSync, spawn } from "node:child_process";
import { createSocket } from "node:dgram";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { defaultProbesConfig } from "../../shared/probes/defaults.ts";
import { machineProbes } from "../../agent/probes/list.ts";
import { LoopbackFleet } from "../support/daemons.ts";
import { inClosedNetwork } from "./apart.ts";
import { installDebian } from "./debian.ts";
import { row, type Row } from "./row.ts";
import { cpuMs, privateMiB, residentMiB } from "./usage.ts";

/** V8 gives back the memory of the start within this time. */
const WARM_UP_SECONDS = 45;
const SECONDS = 60;
const EXPORTER = "127.0.0.4";

interface Figures {
  cpuMsPerMinute: number;
  privateMiB: number;
  residentMiB: number;
  bytesPerValue: number;
}

interface Contender {
  pid: number;
  address: string;
  /** How many values it has delivered so far. */
  values(): number | Promise<number>;
}

const start = (program: string, args: string[]): number => spawn(program, args, { stdio: "ignore" }).pid!;

/** Values in each of the agent's intervals, on average. */
async function valuesPerInterval(): Promise<number> {
  let count = 0;
  for (const probe of machineProbes(defaultProbesConfig, { procfs: "/proc", sysfs: "/sys" })) {
    count += ((await probe.read()).values.length * defaultProbesConfig.interval) / probe.periodMs;
    probe.close?.();
  }
  return count;
}

async function startAgent(fleet: LoopbackFleet, name: string, config: object): Promise<Contender> {
  const [{ pid, address }] = await fleet.join([name], { config });
  const perInterval = await valuesPerInterval();
  // Only what has reached the collector counts.
  const values = async (): Promise<number> => {
    const [series] = await fleet.cli("query", "load.one", "--node", name, "--since", "10m");
    return series.points.length * perInterval;
  };
  return { pid, address, values };
}

/** Trimmed, it has one thread of each kind, and like the agent reads only the CPU's total and real disks. */
function startCollectd(folder: string, address: string, trimmed: boolean): Contender {
  let values = 0;
  // A packet is a run of parts, each behind its type and length. Type 6 holds values, behind their count.
  createSocket("udp4")
    .bind(25826, address)
    .on("message", (packet) => {
      for (let at = 0; at < packet.length; at += packet.readUInt16BE(at + 2)) {
        if (packet.readUInt16BE(at) === 6) values += packet.readUInt16BE(at + 4);
      }
    });
  const plugin = (name: string, ...lines: string[]): string[] => [`<Plugin ${name}>`, ...lines, "</Plugin>"];
  const trimmings = [
    ["ReadThreads 1", "WriteThreads 1"],
    plugin("cpu", "ReportByCpu false"),
    plugin("disk", 'Disk "/^(loop|z?ram)/"', "IgnoreSelected true"),
  ];
  const config = [
    ['Hostname "member"', "FQDNLookup false", "Interval 1", `BaseDir "${folder}"`],
    ["cpu", "memory", "load", "disk", "df", "interface", "network"].map((name) => `LoadPlugin ${name}`),
    plugin("network", `Server "${address}"`),
    ...(trimmed ? trimmings : []),
  ];
  const file = join(folder, `collectd-${address}.conf`);
  writeFileSync(file, `${config.flat().join("\n")}\n`);
  return { pid: start("/usr/sbin/collectd", ["-f", "-C", file]), address, values: () => values };
}

function startNodeExporter(): Contender {
  const collectors = ["cpu", "meminfo", "loadavg", "diskstats", "filesystem", "netdev"];
  const pid = start("prometheus-node-exporter", [
    `--web.listen-address=${EXPORTER}:9100`,
    "--web.disable-exporter-metrics",
    "--collector.disable-defaults",
    ...collectors.map((name) => `--collector.${name}`),
  ]);
  let values = 0;
  // Like Prometheus, fetch keeps its connection and asks for compression.
  const scrape = async (): Promise<void> => {
    const text = await (await fetch(`http://${EXPORTER}:9100/metrics`)).text();
    values += text.match(/^node_/gm)?.length ?? 0;
  };
  setInterval(() => void scrape(), 1000);
  return { pid, address: EXPORTER, values: () => values };
}

/** Starts counting the bytes of IP packets from and to an address, headers included. */
function countTraffic(address: string): () => number {
  const table = `ip to${address.replaceAll(".", "_")}`;
  const rules = `type filter hook input priority 0; ip saddr ${address} counter accept; ip daddr ${address} counter;`;
  execFileSync("nft", [`table ${table} { chain input { ${rules} }; }`]);
  return () => {
    const listing = execFileSync("nft", [`list table ${table}`], { encoding: "utf8" });
    return [...listing.matchAll(/bytes (\d+)/g)].reduce((sum, [, bytes]) => sum + Number(bytes), 0);
  };
}

async function measure(contender: Contender): Promise<Figures> {
  const { pid, address } = contender;
  const valuesBefore = await contender.values();
  const bytes = countTraffic(address);
  const [cpuBefore, began] = [cpuMs(pid), performance.now()];
  await sleep(SECONDS * 1000);
  const cpuMsPerMinute = ((cpuMs(pid) - cpuBefore) * 60_000) / (performance.now() - began);
  const bytesPerValue = bytes() / ((await contender.values()) - valuesBefore);
  return { cpuMsPerMinute, privateMiB: privateMiB(pid), residentMiB: residentMiB(pid), bytesPerValue };
}

export async function compare(): Promise<Record<string, Figures>> {
  // The usual machine has a network card beside loopback.
  execFileSync("ip", ["link", "add", "eth0", "type", "bridge"]);
  const fleet = await LoopbackFleet.start();
  try {
    const [aggregator] = await fleet.join(["aggregator"]);
    // Both have a config file, as under the systemd unit. A domain's few successors hear from the aggregator more often.
    const contenders = {
      member: await startAgent(fleet, "member", { aggregator: false }),
      successor: await startAgent(fleet, "successor", {}),
      collectd: startCollectd(fleet.folder, "127.0.0.2", false),
      "collectd, trimmed": startCollectd(fleet.folder, "127.0.0.3", true),
      node_exporter: startNodeExporter(),
    };
    await sleep(WARM_UP_SECONDS * 1000);
    for (const { address } of [contenders.member, contenders.successor]) {
      const sockets = execFileSync("ss", ["-Htn", "src", address, "dst", aggregator.address], { encoding: "utf8" });
      if (!sockets) throw new Error("a member is not connected to its aggregator");
    }
    const measuring = Object.entries(contenders).map(async ([name, each]) => [name, await measure(each)] as const);
    return Object.fromEntries(await Promise.all(measuring));
  } finally {
    await fleet.end();
  }
}

export async function run(): Promise<Row[]> {
  installDebian("collectd-core", "prometheus-node-exporter", "nftables", "iproute2");
  const all = await inClosedNetwork<Record<string, Figures>>(import.meta.url, "compare");
  const rowsOf = (key: keyof Figures, what: string, unit: string) => (ours: string, peer?: string, atMost?: number) =>
    row({
      quantity: `${what} of a ${ours}`,
      unit,
      ours: all[ours]![key],
      peer: peer === undefined ? undefined : { name: peer, figure: all[peer]![key] },
      target: atMost === undefined ? undefined : { atMost },
    });
  const cpu = rowsOf("cpuMsPerMinute", "CPU", "ms/min");
  const memory = rowsOf("privateMiB", "Private memory", "MiB");
  const wire = rowsOf("bytesPerValue", "Traffic, both ways with IP headers,", "B/value");
  return [
    cpu("member", "collectd", 0.7),
    cpu("member", "collectd, trimmed"),
    cpu("member", "node_exporter", 1 / 3),
    cpu("successor", "collectd"),
    memory("member", undefined, 17),
    memory("member", "collectd"),
    memory("member", "node_exporter"),
    rowsOf("residentMiB", "Resident memory", "MiB")("member", "node_exporter"),
    wire("member", "collectd", 1 / 6),
    wire("member", "node_exporter"),
    wire("successor", "collectd"),
  ];
}
