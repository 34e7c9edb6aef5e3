import fc from "fast-check";
import { expect, test } from "vitest";
import { machine } from "./machine.ts";

const stat = (ticks, cores = { 0: ticks }) => ({
  stat: `cpu  ${ticks}\n${Object.entries(cores)
    .map(([core, own]) => `cpu${core} ${own}\n`)
    .join("")}intr 5 0 0\nctxt 100\n`,
});

test("each mode gets its share, and waiting for I/O is not busy", () => {
  const host = machine(["cpu"]).step(stat("0 0 0 0 0 0 0 0 0 0"));
  expect(host.fact("cpu.busyPercent")).toBeUndefined();
  host.step(stat("20 5 10 40 15 2 3 5 0 0"));
  const shares = ["busy", "user", "system", "iowait", "steal"].map((name) => host.fact(`cpu.${name}Percent`));
  expect(shares).toEqual([45, 25, 15, 15, 5]);
});

test("guest time is already inside user time", () => {
  const host = machine(["cpu"], { allSeries: true }).step(stat("0 0 0 0 0 0 0 0 0 0"));
  host.step(stat("100 0 0 100 0 0 0 0 100 0"));
  expect(host.fact("cpu.busyPercent")).toBe(50);
  expect(host.fact("cpu.coreBusyPercent")).toEqual({ 0: 50 });
});

test("iowait may step back, and two identical reads say nothing", () => {
  const host = machine(["cpu"]).step(stat("100 0 0 100 50 0 0 0")).step(stat("200 0 0 100 49 0 0 0"));
  expect([host.fact("cpu.busyPercent"), host.fact("cpu.iowaitPercent")]).toEqual([100, 0]);
  expect(host.step().fact("cpu.busyPercent")).toBeUndefined();
});

test("a fall of idle time is a new baseline, not a fully busy second", () => {
  const host = machine(["cpu"]).step(stat("100 0 0 90000 0 0 0 0")).step(stat("101 0 0 45000 0 0 0 0"));
  expect(host.fact("cpu.busyPercent")).toBeUndefined();
  expect(host.step(stat("111 0 0 45090 0 0 0 0")).fact("cpu.busyPercent")).toBe(10);
});

test("a line with only four modes gives busy time, and no steal", () => {
  const host = machine(["cpu"]).step(stat("0 0 0 0")).step(stat("10 0 20 70"));
  expect([host.fact("cpu.busyPercent"), host.fact("cpu.stealPercent")]).toEqual([30, undefined]);
});

test("whatever the counters do, a share is missing or from 0 to 100", () => {
  const host = machine(["cpu"]);
  const ticks = fc.array(fc.nat(3), { minLength: 10, maxLength: 10 });
  let counters = Array(10).fill(1000);
  let seen = 0;
  const property = fc.property(ticks, fc.nat(20), (growth, falling) => {
    counters = counters.map((value, mode) => value + (mode === falling ? -1 : growth[mode]));
    host.step(stat(counters.join(" ")));
    const shares = ["busy", "user", "system", "iowait", "steal"].map((name) => host.fact(`cpu.${name}Percent`));
    seen += Number(shares[0] !== undefined);
    return shares.every((share) => share === undefined || (share >= 0 && share <= 100));
  });
  fc.assert(property, { seed: 1 });
  expect(seen).toBeGreaterThan(50);
});

test("cores are counted, not numbered, and those that stay keep their rates", () => {
  const zero = "0 0 0 0 0 0 0 0";
  const host = machine(["cpu", "load"]);
  host.step({ ...stat(zero, { 0: zero, 1: zero, 8: zero, 9: zero }), loadavg: "6.00 0.07 0.29 1/9 4\n" });
  expect([host.fact("cpu.cores"), host.fact("load.perCore")]).toEqual([4, 1.5]);
  host.step(stat(zero, { 0: "1 0 0 9 0 0 0 0", 1: "2 0 0 8 0 0 0 0", 9: "9 0 0 1 0 0 0 0" }));
  expect([host.fact("cpu.cores"), host.fact("load.perCore")]).toEqual([3, 2]);
  expect(host.fact("cpu.coreBusyPercent")).toEqual({ 0: 10, 1: 20, 9: 90 });
  expect([host.fact("load.one"), host.fact("load.five"), host.fact("load.fifteen")]).toEqual([6, 0.07, 0.29]);
});

test("the load probe counts cores by itself, and takes averages as people write them", () => {
  const host = machine(["load"]).step({ ...stat("0", { 0: "0", 1: "0" }), loadavg: "3 0.5 1.125" });
  expect(["perCore", "five", "fifteen"].map((name) => host.fact(`load.${name}`))).toEqual([1.5, 0.5, 1.13]);
  expect(host.step(stat("0")).fact("load.perCore")).toBe(3);
});

test("the scheduler's counters are found behind a long list of interrupts", () => {
  const file = (switches) => ({
    stat: `cpu  1 1 1 1\nintr${` ${switches}`.repeat(9000)}\nctxt ${switches}\nprocs_running 3\nprocs_blocked 2\n`,
  });
  const host = machine(["cpu"]).step(file(5)).step(file(1005));
  const names = ["cpu.contextSwitchesPerSecond", "tasks.running", "tasks.blocked", "tasks.startedPerSecond"];
  expect(names.map((name) => host.fact(name))).toEqual([1000, 3, 2, undefined]);
});
