import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { installPath } from "../../shared/install.ts";
import { writeTree } from "../probes/machine.ts";
import * as trees from "../probes/trees.ts";
import { scratch } from "../support/core.ts";

const wakeherd = [process.execPath, installPath("bin/wakeherd.js")];

/** Runs a script with a network, mounts and processes of its own, all of which end with it. */
function apart(script, ...args) {
  const unshare = ["--net", "--pid", "--kill-child", "--mount-proc", "sh", "-ec", script, "sh", ...args];
  return execFileSync("unshare", unshare, { encoding: "utf8", timeout: 60_000, killSignal: "SIGKILL" });
}

function parse(text) {
  const lines = text.split("\n").filter((line) => line.startsWith("node_"));
  return new Map(lines.map((line) => [line.slice(0, line.lastIndexOf(" ")), Number(line.split(" ").at(-1))]));
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

async function scrapeNodeExporter(procfs, collectors, ...flags) {
  const address = `127.0.0.1:${await freePort()}`;
  const exporter = spawn("prometheus-node-exporter", [
    `--web.listen-address=${address}`,
    `--path.procfs=${procfs}`,
    "--collector.disable-defaults",
    ...collectors.map((name) => `--collector.${name}`),
    ...flags,
    "--no-collector.netdev.netlink",
    "--collector.netdev.device-exclude=^$",
    "--collector.filesystem.mount-points-exclude=^$",
  ]);
  onTestFinished(() => void exporter.kill());
  await once(exporter, "spawn");
  const scrape = async () => (await fetch(`http://${address}/metrics`)).text();
  await expect.poll(scrape).toContain("node_scrape_collector_success");
  return scrape();
}

test("every series equals node_exporter's on a snapshot of /proc", async () => {
  const disk = scratch();
  execFileSync("mount", ["-t", "tmpfs", "-o", "size=3m,nr_inodes=100", "snapshot", disk]);
  onTestFinished(() => void execFileSync("umount", [disk]));
  writeTree(disk, { ballast: "x".repeat(100_000) });
  const ownLine = (file) =>
    `${readFileSync(`/proc/self/${file}`, "utf8")
      .split("\n")
      .find((line) => line.includes(disk))}\n`;
  const files = ["stat", "meminfo", "loadavg", "diskstats", "net/dev", "uptime"];
  const procfs = writeTree(scratch(), {
    ...Object.fromEntries(files.map((name) => [name, readFileSync(`/proc/${name}`)])),
    "1/mounts": ownLine("mounts"),
    "1/mountinfo": ownLine("mountinfo"),
  });

  const theirText = await scrapeNodeExporter(procfs, [
    "cpu",
    "stat",
    "meminfo",
    "loadavg",
    "diskstats",
    "netdev",
    "filesystem",
  ]);
  const [node, ...args] = [...wakeherd, "probe", "--procfs", procfs, "--sysfs", scratch(), "--format", "prometheus"];
  const ourText = spawnSync(node, args, { encoding: "utf8" }).stdout;
  const [ours, theirs] = [parse(ourText), parse(theirText)];
  expect(ours).toEqual(new Map([...ours.keys()].map((series) => [series, theirs.get(series)])));

  const main = /^node_(cpu_|load|memory_|network_|filesystem_(?!device_error)|disk_(?!info).*"(?!zram)[^"]*"}$)/;
  expect([...theirs.keys()].filter((series) => main.test(series) && !ours.has(series))).toEqual([]);
  expect(ours.get(`node_filesystem_size_bytes{device="snapshot",fstype="tmpfs",mountpoint="${disk}"}`)).toBe(
    3 * 2 ** 20,
  );
  const types = (text) => text.split("\n").filter((line) => line.startsWith("# TYPE node_"));
  expect(types(theirText)).toEqual(expect.arrayContaining(types(ourText)));
});

test("the series of the kernel's counters and of hardware equal node_exporter's, and promtool accepts them", async () => {
  const { pressure, tcp, counters, mdstat, sensors, thermalZone, rapl, ecc, infiniband } = trees;
  const root = writeTree(scratch(), {
    ...Object.assign(pressure(), tcp(), counters, mdstat, sensors, thermalZone, rapl(), ecc, infiniband()),
    "proc/net/snmp6": "",
    "proc/1/stat": readFileSync("/proc/self/stat"),
    "proc/1/task/1/stat": readFileSync("/proc/self/stat"),
    "proc/sys/kernel/threads-max": "100",
    "proc/sys/kernel/pid_max": "100",
    "sys/fs/cgroup/a.service/cpu.stat": "usage_usec 1500000\n",
  });
  for (const [place, target] of Object.entries(trees.sensorLinks)) symlinkSync(target, `${root}/${place}`);
  const collectors = "pressure netstat sockstat vmstat filefd processes mdadm hwmon thermal_zone rapl edac infiniband";
  const theirs = parse(await scrapeNodeExporter(`${root}/proc`, collectors.split(" "), `--path.sysfs=${root}/sys`));
  const [node, ...args] = [...wakeherd, "probe", "--procfs", `${root}/proc`, "--sysfs", `${root}/sys`];
  const text = spawnSync(node, [...args, "--format", "prometheus"], { encoding: "utf8" }).stdout;
  const ours = parse(text);
  // node_exporter leaves out a state that no process is in.
  theirs.set('node_processes_state{state="Z"}', 0);
  expect(ours).toEqual(new Map([...ours.keys()].map((series) => [series, theirs.get(series)])));
  const subjects = new Set([...ours.keys()].map((series) => series.split("_")[1]));
  expect([...subjects].join(" ")).toBe(
    "edac filefd hwmon infiniband md netstat pressure processes rapl sockstat thermal vmstat",
  );

  expect(text).toContain('wakeherd_unit_cpu_seconds_total{unit="a.service"} 1.5');
  const { stdout, stderr } = spawnSync("promtool", ["check", "metrics"], { input: text, encoding: "utf8" });
  const complaints = `${stdout}${stderr}`.trim().split("\n");
  // It says the same of node_exporter, whose names these are.
  expect(new Set(complaints.map((line) => line.replace(/^node_netstat_\w+ /, "")))).toEqual(
    new Set(["metric names should be written in 'snake_case' not 'camelCase'"]),
  );
});

test("no interface is lost from a /proc/net/dev of many pages", () => {
  const script = `seq 150 | sed 's/.*/link add a& type veth peer name b&/' | ip -batch -; "$@" probe --format prometheus`;
  expect(apart(script, ...wakeherd).match(/^node_network_receive_bytes_total\{device="[ab]\d+"/gm)).toHaveLength(300);
});

test("mounts on which the kernel's statfs never returns show as stuck, and the program still ends", () => {
  const root = scratch();
  const dead = [3, 4, 5, 6, 7].map((descriptor) => `${root}/${descriptor}`);
  for (const path of dead) mkdirSync(path);
  // A FUSE mount whose daemon never reads behaves like an NFS mount whose server is gone.
  const mounts = dead.map((path) => {
    const options = `fd=${path.at(-1)},rootmode=40000,user_id=0,group_id=0`;
    return `exec ${path.at(-1)}<>/dev/fuse; mount -i -c -t fuse.dead -o ${options} dead ${path}`;
  });
  const { facts, health } = JSON.parse(apart(`${mounts.join("; ")}; "$@" probe --json 2>/dev/null`, ...wakeherd));
  const where = (name) => facts.filter(({ fact, value }) => fact === name && value).map(({ params }) => params.mount);
  expect(where("filesystem.stuck")).toEqual(dead);
  expect(where("filesystem.sizeBytes")).toContain("/");
  expect(health.filter(({ status }) => status !== "ok")).toMatchObject([{ probe: "filesystem", status: "failure" }]);
});
