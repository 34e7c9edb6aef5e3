import fc from "fast-check";
import { expect, test } from "vitest";
import { countFor } from "../../collector/deployments/horizontal.ts";
import { measuresOf } from "../../collector/deployments/measures.ts";
import { limitsFor, recommend } from "../../collector/deployments/vertical.ts";
import { configOf, Rig } from "./rig.ts";

const MIB = 1024 ** 2;
const BOUNDS = { min: 1, max: 1000, tolerancePercent: 10 };
const cpu = (total, more) => ({ name: "CPU", total, unmeasured: 0, request: 1, percent: 50, ...more });
const scaled = (more) => ({ requests: { cpu: 0.03 }, scale: { min: 1, max: 10, targetCpuPercent: 50, ...more } });

test.each([
  [["30", "50", "70"], 30, 5],
  [["30 unready", "50", "70"], 30, 4],
  [["40", "50 unready", "70 unready"], 30, 3],
  [["10", "30", "50", "25", "25"], 50, 3],
  [["10", "10", "10", "unread", "unread"], 50, 3],
  [["10", "10", "10 unready"], 50, 2],
  [["unread", "unread", "unread"], 50, 3],
  [["55", "55", "55"], 50, 3],
  [["55", "55", "55.1"], 50, 4],
  [Array(10).fill("45"), 50, 10],
  [Array(10).fill("44.9"), 50, 9],
])("replicas at %j percent, with a target of %i, make %i", (uses, targetCpuPercent, wanted) => {
  const rig = new Rig({ a: scaled({ targetCpuPercent, hold: "0s" }) });
  rig.get().memory.wanted = uses.length;
  const replicas = [...rig.run(5).get().replicas];
  replicas.forEach((replica, at) => uses[at].includes("unready") && (replica.phase = "unready"));
  const useOf = (replica) => (Number.parseFloat(uses[replicas.indexOf(replica)]) * 0.03) / 100 || undefined;
  rig.planner.measure(rig.get(), measuresOf(rig.get(), useOf), rig.now);
  expect(rig.get().memory.wanted).toBe(wanted);
});

test.each([1, 2, 3, 5, 6, 7, 9, 10])("0.12 cores shared by %i replicas of 0.03 at 50%% need 8", (count) => {
  const total = Array(count)
    .fill(0.12 / count)
    .reduce((sum, share) => sum + share);
  expect(countFor(count, [cpu(total, { request: 0.03 })], BOUNDS).count).toBe(8);
});

test("a demand of exactly n targets never rounds up to n + 1", () => {
  const cases = [fc.integer({ min: 2, max: 900 }), fc.integer({ min: 1, max: 4000 }), fc.integer({ min: 1, max: 100 })];
  const property = fc.property(...cases, (count, millicores, percent) => {
    const request = millicores / 1000;
    const total = Array(count)
      .fill((request * percent) / 100)
      .reduce((sum, share) => sum + share);
    expect(countFor(1, [cpu(total, { request, percent })], BOUNDS).count).toBe(count);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("the largest result wins, and a measure without readings stops only shrinking", () => {
  const queue = (total) => ({ name: "metric.value", total, unmeasured: 0, request: 100 });
  expect(countFor(4, [cpu(0.5), queue(650)], BOUNDS)).toEqual({
    count: 7,
    reason: "metric.value is 650 in all, against 100 a replica",
  });
  expect(countFor(4, [cpu(0.5), queue(undefined)], BOUNDS)).toEqual({
    count: 4,
    reason: "metric.value has no reading",
  });
  expect(countFor(4, [cpu(3), queue(undefined)], BOUNDS).count).toBe(6);
});

test("it grows at once, and shrinks to the highest result of the last five minutes", () => {
  const rig = new Rig({ a: scaled() }).run(5);
  const start = rig.now;
  for (const [cores, seconds] of [
    [0.12, 60],
    [0.06, 120],
    [0.005, 420],
  ]) {
    for (let second = 0; second < seconds; second += 15) {
      rig.demand(cores);
      rig.run(15);
    }
  }
  expect(rig.decisions.map(({ time, to }) => [(time - start) / 1000, to])).toEqual([
    [0, 8],
    [360, 4],
    [480, 1],
  ]);
  expect(rig.decisions[0].reason).toBe("CPU is at 400% of what 1 replica requests, against a target of 50%");
});

test("replicas that linger after one step down do not put off the next", () => {
  const rig = new Rig({ a: { ...scaled({ hold: "10s" }), ports: "81-89", linger: "1m" } }).run(5);
  for (const cores of [0.12, 0.06, 0.06, 0.005, 0.005]) {
    rig.demand(cores);
    rig.run(10);
  }
  expect(rig.decisions.map(({ to }) => to)).toEqual([8, 4, 1]);
});

test("a count that was set by hand ignores load until it is left to the config", () => {
  const rig = new Rig({ a: scaled() }).run(5);
  rig.planner.fix(rig.get(), 12, "ana", rig.now);
  rig.run().demand(0.001);
  expect(rig.run().available()).toBe(12);
  rig.planner.fix(rig.get(), undefined, "ana", rig.now);
  expect(rig.run().available()).toBe(10);
});

const DAY = 86_400_000;
const settingsOf = (own) => configOf({ a: own }).deployments.a;
const LARGEST = { cpu: 8, memory: 0 };

test("a recommendation is the 90th percentile of CPU and the peak of memory, with a margin and within bounds", () => {
  const use = {
    cpu: { values: [0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.2, 3], coveredMs: DAY },
    memory: { values: [100 * MIB, 200 * MIB], coveredMs: DAY },
  };
  expect(recommend(use, settingsOf({}), LARGEST)).toEqual({ cpu: 0.23, memory: 230 * MIB });
  const bounded = settingsOf({ vertical: { min: { cpu: 0.5 }, max: { memory: "128M" } } });
  expect(recommend(use, bounded, LARGEST)).toEqual({ cpu: 0.5, memory: 128 * MIB });
  expect(recommend(use, settingsOf({}), { cpu: 0.2, memory: 0 }).cpu).toBe(0.2);
  const scant = { cpu: { ...use.cpu, coveredMs: DAY - 1 }, memory: { values: [], coveredMs: 0 } };
  expect(recommend(scant, settingsOf({}), LARGEST)).toEqual({ cpu: 0, memory: 0 });
});

test.each([
  ["Off", [0.5, 0.5, 0.5]],
  ["Initial", [0.5, 0.5, 1]],
  ["Auto", [1, 1, 1]],
])("in the mode %s, two old replicas and a new one request %j", (mode, cores) => {
  const rig = new Rig({ a: { replicas: 2, requests: { cpu: 0.5 }, vertical: { mode } } }).run();
  rig.planner.recommend(rig.get(), { cpu: 1, memory: 0 }, rig.now);
  rig.planner.fix(rig.run().get(), 3, "ana", rig.now);
  expect([...rig.run().get().replicas].map(({ spec }) => spec.requests.cpu)).toEqual(cores);
  expect(rig.get().memory.recommended.cpu).toBe(1);
});

test("no replica is replaced for a small change, for missing history, or for the resource that sets the count", () => {
  const rig = new Rig({
    a: { ...scaled(), requests: { cpu: 0.03, memory: "100M" }, vertical: { mode: "auto" } },
  }).run();
  for (const size of [
    { cpu: 1, memory: 109 * MIB },
    { cpu: 0, memory: 0 },
  ])
    rig.planner.recommend(rig.run().get(), size, rig.now);
  expect(rig.run().log).toHaveLength(1);
});

test("a limit grows with its request, and never shrinks", () => {
  const settings = settingsOf({ requests: { cpu: 1, memory: "1G" }, limits: { cpu: 2, memory: "2G" } });
  expect(limitsFor(settings, { cpu: 1.5, memory: 100 * MIB })).toEqual({ cpu: 3, memory: 2048 * MIB });
});
