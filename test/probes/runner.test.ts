import { setImmediate as turn } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { NOTHING } from "../../agent/probes/probe.ts";
import { ProbeRunner } from "../../agent/probes/runner.ts";
import { memoryLog } from "../support/core.ts";

/** A probe whose one value counts its reads. `finish` may turn each reading into a promise or a fault. */
function counter(name, periodMs, finish = (reading) => reading) {
  const layout = { probe: name, periodMs, series: [{ name: "reads" }] };
  const probe = {
    name,
    periodMs,
    reads: 0,
    read: () => finish({ layout, values: Float64Array.of(++probe.reads) }),
    watch: (changed) => (probe.change = changed),
  };
  return probe;
}

/** A probe that answers when the test says so. */
function slow(name, periodMs) {
  const probe = counter(name, periodMs, (reading) => new Promise((resolve) => (probe.answer = () => resolve(reading))));
  return probe;
}

function start(...probes) {
  const run = { now: 0, log: memoryLog(), pushed: [] };
  const collect = () => run.runner.collect(run.now).map(({ layout, values }) => `${layout.probe} ${values[0]}`);
  run.runner = new ProbeRunner(probes, run.log, () => run.pushed.push(...collect()));
  run.tick = (now) => {
    run.now = now;
    return collect();
  };
  return run;
}

test("each probe keeps its period through timer jitter", () => {
  const property = fc.property(fc.array(fc.integer({ min: -2, max: 30 }), { minLength: 60, maxLength: 60 }), (late) => {
    const probes = [counter("a", 1000), counter("b", 10_000), counter("c", 1500)];
    const run = start(...probes);
    late.forEach((ms, second) => run.tick(1000 * second + ms));
    expect(probes.map(({ reads }) => reads)).toEqual([60, 6, 40]);
  });
  fc.assert(property, { seed: 1 });
});

test("no reading is lost while a clock that keeps stepping shifts the ticks", () => {
  const property = fc.property(fc.array(fc.integer({ min: -20, max: 180 }), { minLength: 60 }), (shifts) => {
    const run = start(counter("a", 1000));
    let now = 0;
    shifts.forEach((ms, index) => {
      expect(run.tick(now)).toEqual([`a ${index + 1}`]);
      run.runner.postpone(ms);
      now += 1000 + ms;
    });
  });
  fc.assert(property, { seed: 1, examples: [[[-20, -20, -20, -20]]] });
});

test("a stall is followed by one sample over the whole gap, not by a burst", () => {
  const { runner } = start(counter("a", 5000));
  expect(runner.collect(0.4)).toMatchObject([{ elapsedMs: 0, deltas: Float64Array.of(NaN) }]);
  expect(runner.collect(60_000)).toMatchObject([{ elapsedMs: 60_000, deltas: Float64Array.of(1) }]);
  expect(runner.collect(61_000)).toEqual([]);
});

test("a probe that throws or rejects costs only itself, is logged once and keeps its baseline", async () => {
  let broken = false;
  const fragile = counter("fragile", 1000, (reading) => (broken ? JSON.parse("{") : reading));
  const rejecting = counter("rejecting", 1000, () => Promise.reject(new Error("no bus")));
  const run = start(fragile, rejecting, counter("sound", 1000));
  run.tick(0);
  await turn();
  broken = true;
  expect(run.tick(1000)).toEqual(["sound 2"]);
  await turn();
  const { health } = run.runner;
  expect(health.map(({ status }) => status)).toEqual(["error", "error", "ok"]);
  run.tick(2000);
  await turn();
  expect(run.runner.health).toBe(health);
  expect(run.log.lines.filter((line) => line.includes("no bus"))).toHaveLength(1);
  broken = false;
  expect(run.runner.collect(3000)[0]).toMatchObject({ elapsedMs: 3000, deltas: Float64Array.of(3) });
  expect(run.runner.health[0]).toEqual({ probe: "fragile", status: "ok", detail: "" });
});

test("an unwell resource is a failure, and its sample is still sent", () => {
  const run = start(counter("a", 1000, (reading) => ({ ...reading, failure: "it is down" })));
  expect(run.tick(0)).toEqual(["a 1"]);
  expect(run.runner.health).toEqual([{ probe: "a", status: "failure", detail: "it is down" }]);
});

test("a probe that hangs is reported, is not started again, and its old answer is not passed off as new", async () => {
  const hung = slow("hung", 1000);
  const run = start(hung, counter("sound", 1000));
  for (let second = 0; second < 30; second++) expect(run.tick(1000 * second)).toEqual([`sound ${second + 1}`]);
  expect(hung.reads).toBe(1);
  expect(run.runner.health[0]).toMatchObject({ status: "error", detail: "it has not answered for over 10s" });
  hung.answer();
  await turn();
  expect(run.tick(30_000)).toEqual(["sound 31"]);
  hung.answer();
  await turn();
  expect(run.tick(31_000)).toEqual(["hung 2", "sound 32"]);
  expect(run.runner.health[0].status).toBe("ok");
});

test("a change is pushed at once, alone, and moves nobody's period", async () => {
  const watched = counter("watched", 2000);
  const run = start(counter("other", 1000), watched);
  run.tick(0);
  run.now = 990;
  watched.change();
  watched.change();
  await turn();
  expect(run.pushed).toEqual(["watched 2"]);
  expect(run.tick(1000)).toEqual(["other 2"]);
  expect(run.tick(2000)).toEqual(["other 3", "watched 3"]);
});

test("a change during a read gets a read of its own", async () => {
  const watched = slow("watched", 60_000);
  const run = start(watched);
  run.tick(0);
  watched.change();
  watched.answer();
  await turn();
  expect(run.pushed).toEqual(["watched 1"]);
  watched.answer();
  await turn();
  expect(run.pushed).toEqual(["watched 1", "watched 2"]);
});

test("a probe that is only sometimes slow gives one sample a call and loses none", async () => {
  const run = start(counter("a", 1000, (reading) => (reading.values[0] === 1 ? Promise.resolve(reading) : reading)));
  run.tick(0);
  await turn();
  expect(run.tick(1000)).toEqual(["a 1"]);
  await turn();
  expect([...run.pushed, ...run.tick(2000)]).toEqual(["a 2", "a 3"]);
});

test("after a reset nothing from before counts", async () => {
  const late = slow("late", 1000);
  const { runner } = start(counter("a", 60_000), late);
  runner.collect(0);
  runner.reset();
  late.answer();
  await turn();
  expect(runner.collect(1000)).toMatchObject([{ elapsedMs: 0, deltas: Float64Array.of(NaN) }]);
});

test("closing reaches every probe, and nothing is pushed afterwards", async () => {
  let closed = false;
  const watched = Object.assign(counter("b", 1000), { close: () => (closed = true) });
  const run = start({ ...counter("a", 1000), close: () => JSON.parse("{") }, watched);
  watched.change();
  run.runner.close();
  await turn();
  expect([closed, run.pushed, run.tick(0)]).toEqual([true, [], []]);
});

test("a probe is added, replaced and removed while the runner runs", () => {
  const [old, next] = [counter("a", 5000), counter("a", 1000)];
  const closed = [];
  for (const probe of [old, next]) probe.close = () => closed.push(probe);
  const run = start(old);
  run.tick(0);
  run.runner.put([old, counter("b", 9000)]);
  expect([run.tick(1000), closed]).toEqual([["b 1"], []]);
  next.reads = 10;
  run.runner.put([next]);
  expect(run.runner.collect(2000)).toMatchObject([{ deltas: Float64Array.of(10), elapsedMs: 2000 }]);
  run.runner.remove(["a"]);
  expect([run.tick(3000), run.runner.health.map(({ probe }) => probe)]).toEqual([[], ["b"]]);
  run.runner.close();
  expect(closed).toEqual([old, next]);
});

test("what a replaced probe still says is ignored", async () => {
  let fail;
  const old = counter("a", 1000, () => new Promise((_, reject) => (fail = reject)));
  const run = start(old);
  run.tick(0);
  run.runner.put([counter("a", 1000)]);
  expect(run.tick(1000)).toEqual(["a 1"]);
  fail(new Error("closed"));
  old.change();
  await turn();
  expect([run.pushed, run.runner.health]).toEqual([[], [{ probe: "a", status: "ok", detail: "" }]]);
});

test("a probe has no sample and no health while the machine lacks its subject", () => {
  const run = start(counter("a", 1000, (reading) => (reading.values[0] === 2 ? reading : NOTHING)));
  const seen = [0, 1000, 2000].map((now) => [run.tick(now), run.runner.health.length]);
  expect(seen).toEqual([
    [[], 0],
    [["a 2"], 1],
    [[], 0],
  ]);
});

function sized(name, size) {
  const read = () => {
    const series = Array.from({ length: probe.size }, (_, index) => ({ name: `s${index}` }));
    return { layout: { probe: name, periodMs: 1000, series }, values: new Float64Array(probe.size) };
  };
  const probe = { name, periodMs: 1000, size, read };
  return probe;
}

test("past the node's limit the largest probe is left out and says so, but never a core probe", () => {
  const scrape = sized("scrape", 30);
  const run = start(scrape, sized("raid", 10), sized("network", 70));
  run.runner.budget.setLimit(100);
  run.tick(0);
  expect(run.tick(1000)).toEqual(["raid 0", "network 0"]);
  expect(run.runner.health[0]).toMatchObject({ status: "error", detail: expect.stringContaining("limit of 100") });
  expect(run.runner.budget.tally).toEqual({ series: 80, dropped_series: 30 });
  scrape.size = 20;
  expect([run.tick(2000).length, run.runner.budget.tally]).toEqual([3, { series: 100, dropped_series: 0 }]);
  run.runner.budget.setLimit(50);
  expect(run.tick(3000)).toEqual(["network 0"]);
  run.runner.remove(["network"]);
  expect(run.tick(4000)).toEqual(["scrape 0", "raid 0"]);
});
