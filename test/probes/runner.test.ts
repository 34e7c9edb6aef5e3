import { setImmediate as turn } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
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
