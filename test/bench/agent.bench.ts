// The shipped agent, as a member behind an aggregator, beside its peers in one run: with the six core probes (CPU,
// memory, load, disks, filesystems and interfaces), with its defaults, and on a very large machine.
import { execFileSync, spawn } from "node:child_process";
import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { machineProbes } from "../../agent/probes/list.ts";
import { installPath } from "../../shared/install.ts";
import { defaultProbesConfig } from "../../shared/probes/defaults.ts";
import { LoopbackFleet } from "../support/daemons.ts";
import {
  PEER_PACKAGES,
  SIX_COLLECTORS,
  startCollectd,
  startGmond,
  startNetdata,
  startNodeExporter,
  type Contender,
} from "./agent-peers.ts";
import { inClosedNetwork } from "./apart.ts";
import { installDebian } from "./debian.ts";
import { largeMachine } from "./large-machine.ts";
import { row, type Row } from "./row.ts";
import { cpuMs, privateMiB, residentMiB } from "./usage.ts";

/** V8 has given back the memory of the start, and optimised the loop. What that took has a row of its own. */
const WARM_UP_SECONDS = 900;
/** One segment. */
const TRIAL_SECONDS = 120;
const TRIALS = 2;
const IDLE_PROCESSES = 200;
const SIX_PROBES = ["cpu", "memory", "load", "disk", "filesystem", "network"] as const;

type Figures = Record<"cpu" | "cpuAtFirst" | "cpuPerValue" | "privateMiB" | "residentMiB" | "bytesPerValue", number[]>;

/** The core probes' values in each of the agent's intervals, on average. */
async function valuesPerInterval(procfs: string): Promise<number> {
  let count = 0;
  for (const probe of machineProbes({ ...defaultProbesConfig, probes: [...SIX_PROBES] }, { procfs, sysfs: "/sys" })) {
    count += ((await probe.read()).values.length * defaultProbesConfig.interval) / probe.periodMs;
    probe.close?.();
  }
  return count;
}

/** What the systemd unit sets, but for the sockets of helpers, which do not run here. */
function environmentOfUnit(): Record<string, string> {
  const unit = readFileSync(installPath("systemd/wakeherd-agent.service"), "utf8");
  const settings = [...unit.matchAll(/^Environment=(?!WAKEHERD_)(\w+)=(.*)$/gm)];
  return Object.fromEntries(settings.map(([, name, value]) => [name!, value!]));
}

async function startAgent(fleet: LoopbackFleet, name: string, config: object, procfs = "/proc"): Promise<Contender> {
  const [{ pid, address }] = await fleet.join([name], {
    config,
    flags: ["--procfs", procfs],
    env: environmentOfUnit(),
  });
  const perInterval = await valuesPerInterval(procfs);
  // Only what has reached the collector counts.
  const values = async (): Promise<number> => {
    const [series] = await fleet.api("/query", { query: { fact: "load.one", nodes: name, since: "1h" } });
    return series.points.length * perInterval;
  };
  return { pid, address, values };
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
  const figures: Figures = {
    cpu: [],
    cpuAtFirst: [(cpuMs(pid) * 60) / WARM_UP_SECONDS],
    cpuPerValue: [],
    privateMiB: [],
    residentMiB: [],
    bytesPerValue: [],
  };
  const bytes = countTraffic(address);
  for (let trial = 0; trial < TRIALS; trial++) {
    const before = { values: await contender.values(), bytes: bytes(), cpuMs: cpuMs(pid), at: performance.now() };
    await sleep(TRIAL_SECONDS * 1000);
    const usedMs = cpuMs(pid) - before.cpuMs;
    figures.cpu.push((usedMs * 60_000) / (performance.now() - before.at));
    const [sent, values] = [bytes() - before.bytes, (await contender.values()) - before.values];
    figures.cpuPerValue.push((1000 * usedMs) / values);
    figures.bytesPerValue.push(sent / values);
    figures.privateMiB.push(privateMiB(pid));
    figures.residentMiB.push(residentMiB(pid));
  }
  return figures;
}

export async function compare(): Promise<Record<string, Figures>> {
  // The usual machine has a network card beside loopback, and more processes than the benchmark's own.
  execFileSync("ip", ["link", "add", "eth0", "type", "bridge"]);
  for (let count = 0; count < IDLE_PROCESSES; count++) spawn("sleep", ["1h"], { stdio: "ignore" });
  const fleet = await LoopbackFleet.start();
  try {
    const { folder } = fleet;
    // netdata runs under its own account.
    chmodSync(folder, 0o755);
    const large = largeMachine(join(folder, "large"));
    const [aggregator] = await fleet.join(["aggregator"]);
    // Each has a config file, as under the systemd unit. A domain's few successors hear from the aggregator more often.
    const agents = {
      "six probes": await startAgent(fleet, "six", { aggregator: false, probes: SIX_PROBES }),
      "six probes, as a successor": await startAgent(fleet, "successor", { probes: SIX_PROBES }),
      defaults: await startAgent(fleet, "defaults", { aggregator: false }),
      "six probes, large machine": await startAgent(
        fleet,
        "large-six",
        { aggregator: false, probes: SIX_PROBES },
        large,
      ),
      "defaults, large machine": await startAgent(fleet, "large", { aggregator: false }, large),
    };
    const onLarge = [`--path.procfs=${large}`, "--no-collector.netdev.netlink"];
    const peers = {
      collectd: startCollectd(folder, "127.0.0.2", false),
      "collectd, trimmed": startCollectd(folder, "127.0.0.3", true),
      gmond: startGmond(folder, "127.0.0.4"),
      netdata: startNetdata(folder),
      "node_exporter, six": startNodeExporter("127.0.0.5", SIX_COLLECTORS),
      node_exporter: startNodeExporter("127.0.0.6", ["--no-collector.systemd"]),
      "node_exporter, six, large": startNodeExporter("127.0.0.7", [...SIX_COLLECTORS, ...onLarge]),
    };
    await sleep(WARM_UP_SECONDS * 1000);
    for (const { address } of Object.values(agents)) {
      const sockets = execFileSync("ss", ["-Htn", "src", address, "dst", aggregator.address], { encoding: "utf8" });
      if (!sockets) throw new Error("a member is not connected to its aggregator");
    }
    const measuring = Object.entries({ ...agents, ...peers }).map(
      async ([name, each]) => [name, await measure(each)] as const,
    );
    return Object.fromEntries(await Promise.all(measuring));
  } finally {
    await fleet.end();
  }
}

export async function run(): Promise<Row[]> {
  installDebian(...PEER_PACKAGES, "nftables", "iproute2");
  const all = await inClosedNetwork<Record<string, Figures>>(import.meta.url, "compare");
  const rowsOf = (key: keyof Figures, what: string, unit: string) => (ours: string, peer?: string, atMost?: number) =>
    row({
      quantity: `${what}, ${ours}`,
      unit,
      ours: all[ours]![key],
      peer: peer === undefined ? undefined : { name: peer, figure: all[peer]![key] },
      target: atMost === undefined ? undefined : { atMost },
    });
  const cpu = rowsOf("cpu", "CPU", "ms/min");
  const memory = rowsOf("privateMiB", "Private memory", "MiB");
  const wire = rowsOf("bytesPerValue", "Traffic both ways with IP headers", "B/value");
  return [
    cpu("six probes", "collectd", 0.7),
    cpu("six probes", "node_exporter, six", 1 / 3),
    rowsOf("cpuAtFirst", "CPU in the first 15 minutes, with the start", "ms/min")("six probes", "collectd"),
    cpu("six probes", "collectd, trimmed"),
    cpu("six probes", "gmond"),
    rowsOf("cpuPerValue", "CPU", "µs/value")("six probes", "gmond"),
    cpu("six probes, as a successor", "collectd"),
    cpu("defaults", "node_exporter", 1 / 8),
    cpu("defaults", "netdata", 1 / 8),
    cpu("six probes, large machine", "node_exporter, six, large", 1 / 3),
    cpu("defaults, large machine"),
    memory("defaults", "netdata", 1 / 3),
    memory("six probes", "collectd"),
    memory("six probes", "node_exporter, six"),
    memory("defaults, large machine"),
    rowsOf("residentMiB", "Resident memory", "MiB")("defaults", "node_exporter"),
    wire("six probes", "collectd", 1 / 6),
    wire("six probes", "node_exporter, six"),
    wire("six probes", "gmond"),
    wire("six probes, as a successor", "collectd"),
  ];
}
