// The shipped agent, as a member behind an aggregator, beside collectd and node_exporter in one run. All three read the
// same six subjects each second, except that the agent and collectd, which can, read filesystems every ten.
import { execFileSync, spawn } from "node:child_process";
import { createSocket } from "node:dgram";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { defaultProbesConfig } from "../../agent/probes/defaults.ts";
import { machineProbes } from "../../agent/probes/list.ts";
import { installPath } from "../../shared/install.ts";
import { until } from "../lab/wait.ts";
import { inClosedNetwork } from "./apart.ts";
import { installDebian } from "./debian.ts";
import { row, type Row } from "./row.ts";
import { cpuMs, privateMiB, residentMiB } from "./usage.ts";

const WARM_UP_SECONDS = 30;
const SECONDS = 60;
const [COLLECTOR, AGGREGATOR, MEMBER, COLLECTD, EXPORTER] = [1, 2, 3, 4, 5].map((host) => `127.0.0.${10 + host}`);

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
  values(): number;
}

const start = (program: string, args: string[]): number => spawn(program, args, { stdio: "ignore" }).pid!;

async function startAgent(folder: string): Promise<Contender> {
  const wakeherd = installPath("bin/wakeherd.js");
  const data = (name: string): string[] => ["--data", join(folder, name)];
  const ask = (...command: string[]): unknown => {
    try {
      const args = [...command, ...data("collector"), "--json"];
      return JSON.parse(execFileSync(wakeherd, args, { encoding: "utf8", stdio: "pipe" }));
    } catch {
      return undefined;
    }
  };
  start(wakeherd, ["collector", ...data("collector"), "--address", COLLECTOR!]);
  const { token } = await until("the collector answers", async () => ask("token", "create") as { token: string });
  // The systemd unit always names a config file.
  const config = join(folder, "agent.jsonc");
  writeFileSync(config, "{}");
  const joinAs = async (role: string, address: string): Promise<number> => {
    const flags = ["--join", token, "--address", address, "--name", role, "--config", config];
    const pid = start(wakeherd, ["agent", ...data(role), ...flags]);
    await until(`the ${role} is up`, async () =>
      (ask("nodes") as { role: string; state: string }[]).some((node) => node.role === role && node.state === "up"),
    );
    return pid;
  };
  await joinAs("aggregator", AGGREGATOR!);
  const pid = await joinAs("member", MEMBER!);

  let perMs = 0;
  for (const probe of machineProbes(defaultProbesConfig, { procfs: "/proc", sysfs: "/sys" })) {
    perMs += (await probe.read()).values.length / probe.periodMs;
  }
  const values = (): number => {
    const [series] = ask("query", "load.one", "--node", "member", "--since", "10m") as { points: unknown[] }[];
    return (series?.points.length ?? 0) * defaultProbesConfig.interval * perMs;
  };
  return { pid, address: MEMBER!, values };
}

function startCollectd(folder: string): Contender {
  let values = 0;
  // A packet is a run of parts, each behind its type and length. Type 6 holds values, behind their count.
  createSocket("udp4")
    .bind(25826, COLLECTD)
    .on("message", (packet) => {
      for (let at = 0; at < packet.length; at += packet.readUInt16BE(at + 2)) {
        if (packet.readUInt16BE(at) === 6) values += packet.readUInt16BE(at + 4);
      }
    });
  const plugin = (name: string, ...lines: string[]): string[] => [`<Plugin ${name}>`, ...lines, "</Plugin>"];
  const config = [
    ['Hostname "member"', "FQDNLookup false", "Interval 1", `BaseDir "${folder}"`, "ReadThreads 1", "WriteThreads 1"],
    ["cpu", "memory", "load", "disk", "interface", "network"].map((name) => `LoadPlugin ${name}`),
    ["<LoadPlugin df>", "Interval 10", "</LoadPlugin>"],
    plugin("cpu", "ReportByCpu false"),
    plugin("disk", 'Disk "/^(loop|z?ram)/"', "IgnoreSelected true"),
    plugin("network", `Server "${COLLECTD}"`),
  ];
  writeFileSync(join(folder, "collectd.conf"), `${config.flat().join("\n")}\n`);
  const pid = start("/usr/sbin/collectd", ["-f", "-C", join(folder, "collectd.conf")]);
  return { pid, address: COLLECTD!, values: () => values };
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
  return { pid, address: EXPORTER!, values: () => values };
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
  const valuesBefore = contender.values();
  const bytes = countTraffic(address);
  const [cpuBefore, began] = [cpuMs(pid), performance.now()];
  await sleep(SECONDS * 1000);
  const cpuMsPerMinute = ((cpuMs(pid) - cpuBefore) * 60_000) / (performance.now() - began);
  const bytesPerValue = bytes() / (contender.values() - valuesBefore);
  return { cpuMsPerMinute, privateMiB: privateMiB(pid), residentMiB: residentMiB(pid), bytesPerValue };
}

export async function compare(): Promise<Figures[]> {
  const folder = mkdtempSync(join(tmpdir(), "wakeherd-bench-"));
  try {
    const contenders = [await startAgent(folder), startCollectd(folder), startNodeExporter()];
    await sleep(WARM_UP_SECONDS * 1000);
    const sockets = execFileSync("ss", ["-Htn", "src", MEMBER!, "dst", AGGREGATOR!], { encoding: "utf8" });
    if (!sockets) throw new Error("the member is not connected to its aggregator");
    return await Promise.all(contenders.map(measure));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export async function run(): Promise<Row[]> {
  installDebian("collectd-core", "prometheus-node-exporter", "nftables", "iproute2");
  const [ours, collectd, node_exporter] = await inClosedNetwork<[Figures, Figures, Figures]>(
    import.meta.url,
    "compare",
  );
  const peers = { collectd, node_exporter };
  const beside = (name: keyof typeof peers, key: keyof Figures, quantity: string, unit: string, atMost?: number): Row =>
    row({
      quantity,
      unit,
      ours: ours[key],
      peer: { name, figure: peers[name][key] },
      target: atMost ? { atMost } : undefined,
    });
  return [
    beside("collectd", "cpuMsPerMinute", "Agent CPU", "ms/min", 0.7),
    beside("node_exporter", "cpuMsPerMinute", "Agent CPU", "ms/min", 1 / 3),
    row({ quantity: "Agent private memory", unit: "MiB", ours: ours.privateMiB, target: { atMost: 17 } }),
    beside("collectd", "privateMiB", "Agent private memory", "MiB"),
    beside("node_exporter", "privateMiB", "Agent private memory", "MiB"),
    beside("node_exporter", "residentMiB", "Agent resident memory", "MiB"),
    beside("collectd", "bytesPerValue", "Wire bytes per value, both ways with IP headers", "B", 1 / 6),
    beside("node_exporter", "bytesPerValue", "Wire bytes per value, both ways with IP headers", "B"),
  ];
}
