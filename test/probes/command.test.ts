import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { installPath } from "../../shared/install.ts";
import { nodeMetrics } from "../../shared/prometheus/node-metrics.ts";
import { prometheusText } from "../../shared/prometheus/text.ts";
import { scratch } from "../support/core.ts";
import { netDev, writeTree } from "./machine.ts";

const probe = (...args) =>
  spawnSync(process.execPath, [installPath("bin/wakeherd.js"), "probe", "--sysfs", scratch(), ...args], {
    encoding: "utf8",
  });

const tree = () =>
  writeTree(scratch(), {
    stat: "cpu  1 2 3 4 5 6 7 8 9 10\ncpu0 150 2 3 4 5 6 7 8 9 10\nbtime 1700000000\n",
    meminfo: "MemTotal:  4000 kB\nMemFree:  1000 kB\nActive(anon):  3 kB\nHugePages_Total:  2\n",
    loadavg: "0.57 0.20 0.10 1/100 5\n",
    diskstats: "   8  0 sda 1 2 3 250 5 6 7 8 9 10 11\n",
    ...netDev({ veth12ab34c: 77 }),
  });

test("the Prometheus format has node_exporter's names and units, and a failed probe costs only its own", () => {
  const { stdout, stderr, status } = probe("--procfs", tree(), "--format", "prometheus");
  expect(stdout.split("\n")).toEqual(
    expect.arrayContaining([
      "# TYPE node_cpu_seconds_total counter",
      'node_cpu_seconds_total{cpu="0",mode="user"} 1.5',
      'node_cpu_guest_seconds_total{cpu="0",mode="nice"} 0.1',
      "node_boot_time_seconds 1700000000",
      "# TYPE node_load1 gauge",
      "node_load1 0.57",
      "node_memory_Active_anon_bytes 3072",
      "node_memory_HugePages_Total 2",
      'node_disk_read_bytes_total{device="sda"} 1536',
      'node_disk_read_time_seconds_total{device="sda"} 0.25',
      'node_network_receive_bytes_total{device="veth12ab34c"} 77',
      'node_network_transmit_carrier_total{device="veth12ab34c"} 15',
      'wakeherd_probe_success{probe="uptime"} 0',
    ]),
  );
  expect(stdout).not.toMatch(/MemAvailable|node_disk_discard|NaN/);
  expect([status, stderr]).toEqual([0, expect.stringMatching(/^filesystem: .*\nuptime: .*\n$/)]);
});

test("--json gives facts and health, and the table is for people", () => {
  const { facts, health } = JSON.parse(probe("--procfs", tree(), "--json").stdout);
  expect(facts).toContainEqual({ fact: "memory.usedPercent", params: {}, value: 75, unit: "percent" });
  expect(facts).toContainEqual({ fact: "cpu.busyPercent", params: {}, value: null, unit: "percent" });
  expect(facts).toContainEqual({ fact: "disk.readsPerSecond", params: { device: "sda" }, value: 0, unit: "1/s" });
  expect(health).toContainEqual(expect.objectContaining({ probe: "uptime", status: "error" }));
  expect(probe("--procfs", tree()).stdout).toMatch(/^memory.totalBytes +3.9 MiB$/m);
});

test("a tree that is missing or empty fails, and an unknown format is wrong usage", () => {
  expect(probe("--procfs", `${scratch()}/none`)).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/not a folder/),
  });
  expect(probe("--procfs", scratch()).status).toBe(1);
  expect(probe("--format", "xml").status).toBe(2);
});

test("names and labels from a node cannot add lines to the text", () => {
  const series = [{ name: "x 1\nup", labels: { "a}": 'b"\n\\' } }];
  const text = prometheusText(nodeMetrics({ layout: { probe: "network", series }, values: [5] }));
  expect(text.split("\n").slice(2)).toEqual(['node_network_x_1_up_total{a_="b\\"\\n\\\\"} 5', ""]);
});
