import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTcpServer } from "node:net";
import { join } from "node:path";
import { expect, test } from "vitest";
import { listening, trier, tryOnce, valuesOf } from "../checks/rig.ts";
import { scratchFolder, startProcess } from "../services/node.ts";

// Debian's monitoring-plugins-basic and node_exporter, on loopback.

const plugin = (name, ...args) =>
  tryOnce({ plugin: [`/usr/lib/nagios/plugins/check_${name}`, ...args], timeout: "1m" }, "/");
const unitsOf = ({ metrics }) => Object.fromEntries(metrics.map(({ name, unit }) => [name, unit]));

async function freeAddress() {
  const server = createTcpServer();
  const address = await listening(server);
  await once(server.close(), "close");
  return address;
}

test.each([
  ["0", {}],
  ["1", { warning: "WARNING: words" }],
  ["2", { problem: "CRITICAL: words" }],
  ["3", { problem: "UNKNOWN: words", inconclusive: true }],
])("check_dummy %s", async (status, verdict) => {
  const { warning, problem, inconclusive } = await plugin("dummy", status, "words");
  expect({ warning, problem, inconclusive }).toEqual(verdict);
});

test("performance data comes in base units", async () => {
  expect(unitsOf(await plugin("load", "-w", "999", "-c", "9999"))).toEqual({ load1: "", load5: "", load15: "" });
  expect(valuesOf(await plugin("procs")).procs).toBeGreaterThan(1);
  const disk = await plugin("disk", "-w", "0", "-c", "0", "-p", "/");
  expect([unitsOf(disk), disk.problem]).toEqual([{ "/": "bytes" }, undefined]);
  expect(disk.metrics[0].value).toBeGreaterThan(1e8);

  const [host, port] = (await listening(createServer((_, response) => response.end("x".repeat(5000))))).split(":");
  const page = await plugin("http", "-I", host, "-p", port, "-t", "50");
  expect(unitsOf(page)).toEqual({ time: "seconds", size: "bytes" });
  expect(Math.floor(valuesOf(page).size / 1000)).toBe(5);
});

test("a refused connection is critical, and a wrong option is no verdict", async () => {
  const [host, port] = (await freeAddress()).split(":");
  const refused = await plugin("tcp", "-H", host, "-p", port);
  expect([refused.problem, refused.inconclusive]).toEqual([expect.stringContaining("refused"), undefined]);
  expect(await plugin("load", "--no-such-option")).toMatchObject({ inconclusive: true });
});

test("all that node_exporter sends is read, and a textfile as it reads it", async () => {
  const folder = scratchFolder();
  const text = '# TYPE jobs_total counter\njobs_total{name="a \\"b\\"\\n",dir="C:\\\\x"} 1.5e9\nflag 1\n';
  writeFileSync(join(folder, "jobs.prom"), text);
  const address = await freeAddress();
  const flags = [`--web.listen-address=${address}`, `--collector.textfile.directory=${folder}`, "--log.level=error"];
  startProcess("prometheus-node-exporter", ...flags, "--no-collector.systemd");
  const scrape = `http://${address}/metrics`;
  const attempt = trier({ scrape, timeout: "1m", maxSeries: 8000 });
  await expect.poll(async () => (await attempt()).status).toBe(200);

  const { metrics, problem, warning } = await attempt();
  expect([problem, warning]).toEqual([undefined, undefined]);
  const types = new Map(metrics.map(({ name, type }) => [name, type]));
  const names = (await (await fetch(scrape)).text()).match(/^\w+/gm);
  expect(new Set(types.keys())).toEqual(new Set(names));
  const samples = ["node_cpu_seconds_total", "node_load1", "go_gc_duration_seconds_sum", "node_vmstat_pgfault"];
  expect(samples.map((name) => types.get(name))).toEqual(["counter", "gauge", "summary", "untyped"]);

  const own = await tryOnce({ textfile: folder, timeout: "1m" });
  const theirs = await tryOnce({ scrape, timeout: "1m", keep: ["jobs_*", "flag"] });
  expect(theirs.metrics).toHaveLength(2);
  expect(valuesOf(own)).toMatchObject(valuesOf(theirs));
});
