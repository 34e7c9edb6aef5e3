// Each peer reads the machine once a second. Start them only in a closed network.
import { spawn } from "node:child_process";
import { createSocket } from "node:dgram";
import { chownSync, mkdtempSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export const PEER_PACKAGES = [
  "collectd-core",
  "ganglia-monitor",
  "netdata-core",
  "netdata-plugins-bash",
  "netdata-plugins-python",
  "prometheus-node-exporter",
];

export interface Contender {
  pid: number;
  address: string;
  /** How many values it has delivered so far. */
  values(): number | Promise<number>;
}

const start = (program: string, args: string[]): number => spawn(program, args, { stdio: "ignore" }).pid!;

/** Trimmed, it has one thread of each kind, and like the agent reads only the CPU's total and real disks. */
export function startCollectd(folder: string, address: string, trimmed: boolean): Contender {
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

const GMOND_METRICS = {
  cpu: "cpu_user cpu_system cpu_idle cpu_nice cpu_aidle cpu_wio cpu_intr cpu_sintr cpu_num",
  load: "load_one load_five load_fifteen",
  mem: "mem_total mem_free mem_shared mem_buffers mem_cached swap_total swap_free",
  net: "bytes_out bytes_in pkts_in pkts_out",
  disk: "disk_total disk_free part_max_used",
};

/** It only sends, by unicast, as the nodes of a large cluster do. It has no figures for disk I/O. */
export function startGmond(folder: string, address: string): Contender {
  let values = 0;
  // A packet holds one value, unless its type is 128, a description.
  createSocket("udp4")
    .bind(8649, address)
    .on("message", (packet) => (values += Number(packet.readUInt32BE(0) !== 128)));
  const libraries = /"(\S+)\/modcpu\.so"/.exec(readFileSync("/etc/ganglia/gmond.conf", "utf8"))![1];
  const modules = Object.keys(GMOND_METRICS).map(
    (name) => `module { name = "${name}_module" path = "${libraries}/mod${name}.so" }`,
  );
  const metrics = Object.values(GMOND_METRICS).flatMap((names) => names.split(" "));
  const config = [
    "globals { daemonize = no setuid = no deaf = yes }",
    `udp_send_channel { host = ${address} port = 8649 }`,
    `modules { ${modules.join(" ")} }`,
    `collection_group { collect_every = 1 time_threshold = 1 ${metrics.map((name) => `metric { name = "${name}" }`).join(" ")} }`,
  ];
  writeFileSync(join(folder, "gmond.conf"), `${config.join("\n")}\n`);
  return { pid: start("/usr/sbin/gmond", ["--conf", join(folder, "gmond.conf")]), address, values: () => values };
}

/** As Debian ships it, but for its folders. It keeps its own history, and sends nothing. */
export function startNetdata(parent: string): Contender {
  const folder = mkdtempSync(join(parent, "netdata"));
  const { uid, gid } = statSync("/var/lib/netdata");
  chownSync(folder, uid, gid);
  const folders = ["cache", "lib", "log", "home"].flatMap((kind) => ["-W", "set", "directories", kind, folder]);
  const pid = start("/usr/sbin/netdata", ["-D", "-c", "/etc/netdata/netdata.conf", ...folders]);
  return { pid, address: "127.0.0.1", values: () => NaN };
}

export const SIX_COLLECTORS = [
  "--web.disable-exporter-metrics",
  "--collector.disable-defaults",
  ...["cpu", "meminfo", "loadavg", "diskstats", "filesystem", "netdev"].map((name) => `--collector.${name}`),
];

export function startNodeExporter(address: string, flags: readonly string[]): Contender {
  const pid = start("prometheus-node-exporter", [`--web.listen-address=${address}:9100`, ...flags]);
  let values = 0;
  // Like Prometheus, fetch keeps its connection and asks for compression.
  const scrape = async (): Promise<void> => {
    const text = await (await fetch(`http://${address}:9100/metrics`)).text();
    values += text.match(/^node_/gm)?.length ?? 0;
  };
  setInterval(() => void scrape(), 1000);
  return { pid, address, values: () => values };
}
