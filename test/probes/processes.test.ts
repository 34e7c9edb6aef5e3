import { spawn } from "node:child_process";
import { once } from "node:events";
import { statfsSync } from "node:fs";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { ProcessTable } from "../../agent/probes/processes/table.ts";
import { scratch } from "../support/core.ts";
import { oneProbe, writeTree } from "./machine.ts";

const PAGE = statfsSync("/proc").bsize;

function stat(pid, name, { state = "S", ticks = 0, pages = 0, threads = 1, started = 5, flags = 0 } = {}) {
  const times = `${ticks - (ticks >> 2)} ${ticks >> 2} 900 900`;
  const line = `${pid} (${name}) ${state} 1 1 1 0 -1 ${flags} 1 2 3 4 ${times} 20 -5 ${threads} 0 ${started} 999 ${pages} 1 2\n`;
  return { [`proc/${pid}/stat`]: line };
}

test("a name ends at the last bracket, whatever it holds", async () => {
  const root = scratch();
  const names = fc.string({ unit: fc.constantFrom(..."() Ra1\né".split("")), minLength: 1, maxLength: 15 });
  const property = fc.asyncProperty(names, async (name) => {
    writeTree(root, stat(1020, name, { pages: 3 }));
    expect(await new ProcessTable(`${root}/proc`).scan()).toMatchObject([{ name, memoryKb: (3 * PAGE) / 1024 }]);
  });
  await fc.assert(property, { seed: 1, numRuns: 50, examples: [["(a b ) ( c d) "]] });
});

test("a process that ends mid-read is skipped, and only one with no thread left is a zombie", async () => {
  const host = await oneProbe("processes").step({
    ...stat(1, "init", { pages: 1 }),
    ...stat(2, "dead", { state: "Z" }),
    ...stat(3, "headless", { state: "Z", threads: 4 }),
    "proc/4/cmdline": "",
    "proc/5/stat": "",
    "proc/6/stat": "6 (cut) S 1 1",
  });
  expect(["total", "zombies", "threads"].map((each) => host.fact(`processes.${each}`))).toEqual([3, 1, 6]);
});

test("processes of a name are summed, and a newcomer to the top has its rate at once", async () => {
  const host = await oneProbe("processes").step({
    ...stat(1, "db", { ticks: 9000, pages: 10 }),
    ...stat(2, "db", { ticks: 9000, pages: 30 }),
    ...stat(3, "kworker/3:1", { ticks: 500, flags: 0x200000 }),
  });
  expect(host.fact("process.cpuPercent")).toEqual({ db: undefined });
  expect([host.fact("process.memoryBytes"), host.fact("process.pid")]).toEqual([{ db: 40 * PAGE }, { db: 2 }]);
  await host.step({
    ...stat(1, "db", { ticks: 9100, pages: 10 }),
    ...stat(2, "db", { ticks: 9050, pages: 30 }),
    ...stat(3, "kworker/3:1-flush", { ticks: 520, flags: 0x200000 }),
    ...stat(4, "cc", { ticks: 70 }),
  });
  expect(host.fact("process.cpuPercent")).toEqual({ cc: 70, db: 150, kworker: 20 });
  expect([host.fact("process.count").db, host.fact("process.pid").db]).toEqual([2, 1]);
  host.remove("proc/2");
  await host.step(stat(1, "db", { ticks: 30, started: 77 }));
  expect(host.fact("process.cpuPercent")).toEqual({ cc: 0, db: 30, kworker: 0 });
});

test("programs that take turns at the top keep one layout, and the list stays bounded", async () => {
  const host = oneProbe("processes");
  const layouts = new Set();
  const busy = (run, pids) => Object.assign({}, ...pids.map((pid) => stat(pid, `p${pid}`, { ticks: 10 * run })));
  for (let run = 0; run < 12; run++) {
    await host.step(busy(run, run % 2 ? [1, 2, 3, 4, 5] : [6, 7, 8, 9, 10]));
    if (run >= 2) layouts.add(host.sample.layout);
  }
  expect(layouts.size).toBe(1);
  for (let pid = 11; pid <= 60; pid++) await host.step(busy(1, [pid]));
  const listed = host.fact("process.cpuPercent");
  expect([Object.keys(listed).length, listed.p60]).toEqual([20, 10]);
});

test("groups match names and command lines, and count 0 when none runs", async () => {
  const processGroups = {
    tomcat: { names: ["java"], commandLines: ["* org.apache.catalina.* start"] },
    long: { names: ["prometheus-node-exporter"], commandLines: [] },
    none: { names: ["gone*"], commandLines: [] },
  };
  const host = await oneProbe("groups", { processGroups }).step({
    ...stat(1, "java", { ticks: 100, pages: 5 }),
    "proc/1/cmdline": `java\0-cp\0${"x".repeat(9000)}\0org.apache.catalina.startup.Bootstrap\0start\0`,
    ...stat(2, "java", { pages: 7 }),
    "proc/2/cmdline": "java\0-jar\0other.jar\0",
    ...stat(3, "prometheus-node"),
    ...stat(4, "gone", { state: "Z" }),
  });
  await host.step(stat(1, "java", { ticks: 125, pages: 5 }));
  expect(host.fact("processGroup.count")).toEqual({ tomcat: 1, long: 1, none: 0 });
  expect([host.fact("processGroup.cpuPercent").tomcat, host.fact("processGroup.memoryBytes").tomcat]).toEqual([
    25,
    5 * PAGE,
  ]);
});

test("hidden processes are an error, and not a count of the agent's own", async () => {
  const files = { ...stat(70, "node"), "proc/self/mountinfo": "1 2 0:5 / /proc rw - proc proc rw,hidepid=invisible\n" };
  await expect(oneProbe("processes").step(files)).rejects.toThrow("hidepid");
});

test("a real process is followed from its start to its end", async () => {
  const word = `86400.${process.pid}`;
  const processGroups = { mine: { names: ["sleep"], commandLines: [`sleep ${word}`] } };
  const host = oneProbe("groups", { processGroups }, { procfs: "/proc" });
  const count = async () => (await host.step()).fact("processGroup.count").mine;
  expect(await count()).toBe(0);
  const child = spawn("sleep", [word]);
  onTestFinished(() => void child.kill());
  await expect.poll(count).toBe(1);
  // Just after an exec, the kernel has counted none of its pages.
  await expect.poll(async () => (await host.step()).fact("processGroup.memoryBytes").mine).toBeGreaterThan(0);
  child.kill();
  await once(child, "exit");
  expect(await count()).toBe(0);
});

test("a process that is first seen in the middle of its exec still joins its group", async () => {
  const processGroups = { app: { names: ["java"], commandLines: ["java -jar app.jar"] } };
  const host = await oneProbe("groups", { processGroups }).step({ ...stat(1, "java"), "proc/1/cmdline": "" });
  await host.step({ ...stat(1, "java", { pages: 5 }), "proc/1/cmdline": "java\0-jar\0app.jar\0" });
  expect(host.fact("processGroup.count")).toEqual({ app: 1 });
});
