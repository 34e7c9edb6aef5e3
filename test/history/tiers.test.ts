import { copyFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { CPU_SERIES } from "../../agent/probes/cpu.ts";
import { round, roundingFor, unround } from "../../collector/history/codec/rounding.ts";
import { Summary } from "../../collector/history/summary.ts";
import { scratch } from "../support/core.ts";
import { segmentBytes } from "./frames.ts";
import { generatedSegments } from "./generated.ts";
import { DAY, HOUR, layoutOf, MINUTE, openHistory, segment, T0 } from "./segments.ts";

const near = (value) =>
  expect.toSatisfy((found) => Math.abs(found - value) <= 0.002 * Math.abs(value), `near ${value}`);

/** What a query with bands should give for readings that are [second, value]. */
function expected(readings, stepMs) {
  const steps = new Map();
  for (const [second, value] of readings.toSorted((a, b) => a[0] - b[0])) {
    const start = (Math.floor((1000 * second) / stepMs) * stepMs) / 1000;
    if (!steps.has(start)) steps.set(start, []);
    steps.get(start).push(value);
  }
  return Array.from(steps, ([start, values]) => {
    const mean = values.reduce((a, b) => a + b) / values.length;
    return [start, near(mean), near(Math.min(...values)), near(Math.max(...values))];
  });
}

test("one second's peak of a percentage is still there when only hours are left", async () => {
  const { history, pass, points, read } = openHistory({ config: { keep: { raw: "1d", minutes: "2d" } } });
  const layout = layoutOf("cpu", ...CPU_SERIES);
  const values = new Float64Array(CPU_SERIES.length);
  function* frames() {
    for (let second = 0; second < 100; second++) {
      const busy = second === 70 ? 100 : 1;
      const deltas = CPU_SERIES.map((name) => ({ user: busy, idle: 100 - busy })[name] ?? 0);
      deltas.forEach((delta, index) => (values[index] += delta));
      yield { time: 1000 * second, samples: [{ layout, values, deltas, elapsedMs: 1000 }] };
    }
  }
  history.store([{ ...segment(1, 100), bytes: segmentBytes(frames()) }, segment(101, 101)]);
  pass(30 * DAY);
  expect(await read()).toEqual([]);
  expect(await points({ fact: "cpu.busyPercent", step: "1d", bands: true })).toEqual([[0, 1.99, 1, 100]]);
});

test("every tier gives what the readings do, before and after each merge", async () => {
  const { history, open, pass, points, count } = openHistory();
  const at = (index) => ({
    ...segment(120 * index, 120 * index + 119),
    offsetMs: T0 + 137_000 * index,
    bytes: generatedSegments(index, 1)[0],
  });
  open.push(at(40));
  for (let index = 0; index < 40; index++) {
    history.store([at(index)]);
    pass(137_000);
  }
  const fact = "cpu.busyPercent";
  const readings = await points({ fact });
  expect(readings).toHaveLength(41 * 120);
  for (const wait of [0, HOUR, 9 * HOUR, 8 * DAY]) {
    pass(wait);
    for (const stepMs of [90_000, MINUTE, 7 * MINUTE, HOUR]) {
      const inSteps = expected(
        readings.map(([second, value]) => [second + T0 / 1000, value]),
        stepMs,
      );
      const found = await points({ fact, step: `${stepMs}ms`, bands: true });
      expect(found.map(([second, ...rest]) => [second + T0 / 1000, ...rest])).toEqual(inSteps);
    }
    expect(await points({ fact })).toEqual(readings);
  }
  expect([count("history_passing"), count("history_chunks WHERE shelf = 3")]).toEqual([0, 1]);
});

test("whenever and however often a copy comes, each reading counts once in each tier", async () => {
  const { history, pass, points, fleet } = openHistory({ config: { keep: { raw: "1h" } } });
  const valueAt = (second) => 1 + ((second * 7919) % 1000) ** 2;
  const copy = fc.record({ index: fc.nat(5), length: fc.integer({ min: 1, max: 100 }) });
  const wait = fc.constantFrom(0, HOUR, 9 * HOUR);
  let node = 100;
  await fc.assert(
    fc.asyncProperty(fc.array(fc.tuple(copy, wait), { minLength: 1, maxLength: 8 }), async (arrivals) => {
      fleet.add({ ...fleet.get(1), id: ++node, name: `n${node}` });
      const readings = new Map();
      for (const [{ index, length }, waitMs] of arrivals) {
        const first = 3300 + 100 * index;
        history.store([segment(first, first + length - 1, { node, valueAt })]);
        for (let second = first; second < first + length; second++) readings.set(second, valueAt(second));
        pass(waitMs);
      }
      for (const stepMs of [MINUTE, HOUR]) {
        const found = await points({ nodes: `n${node}`, step: `${stepMs}ms`, bands: true });
        expect(found).toEqual(expected([...readings], stepMs));
      }
    }),
    { seed: 4, numRuns: 25 },
  );
});

test("a crash after any commit leaves each reading once in each tier, when the agent sends everything again", async () => {
  const segments = [segment(0, 29), segment(60, 119), segment(0, 59), segment(3600, 3659)];
  const readings = [...Array(120).keys(), ...Array.from({ length: 60 }, (_, at) => 3600 + at)].map((at) => [at, at]);
  const folder = scratch();
  const crashes = [];
  const { history, path, database, pass } = openHistory();
  const crash = () => {
    const copy = join(folder, `${crashes.length}.db`);
    for (const side of ["", "-wal"]) copyFileSync(path + side, copy + side);
    crashes.push(copy);
  };
  for (const method of ["write", "writeLightly"]) {
    const commit = database[method].bind(database);
    database[method] = (changes) => commit(changes) && (crash(), true);
  }
  for (const each of segments) {
    history.store([each]);
    pass(5 * HOUR);
  }
  pass(8 * DAY);
  expect(crashes.length).toBeGreaterThan(10);
  for (const copy of crashes) {
    const after = openHistory({ path: copy, now: T0 + 9 * DAY });
    after.history.store(segments);
    after.pass(DAY);
    expect(await after.points()).toEqual(readings);
    for (const stepMs of [MINUTE, HOUR]) {
      expect(await after.points({ step: `${stepMs}ms`, bands: true })).toEqual(expected(readings, stepMs));
    }
    after.close();
  }
});

test("a merge that the disk refuses changes nothing, and is done once there is room", async () => {
  const { history, database, pass, points, count } = openHistory();
  history.store([segment(0, 59), segment(60, 119)]);
  database.get("PRAGMA query_only = ON");
  pass(HOUR);
  expect(count("history_chunks WHERE shelf = 0")).toBe(2);
  database.get("PRAGMA query_only = OFF");
  pass(0);
  expect(count("history_chunks WHERE shelf = 0")).toBe(0);
  expect(await points({ step: "1h", bands: true })).toEqual([[0, 59.5, 0, 119]]);
});

test("a rounded number is within a twentieth of a percent, at any size", () => {
  const number = fc.oneof(fc.constant(0), fc.double({ min: 1e-100, max: 1e100, noNaN: true }), fc.integer());
  fc.assert(
    fc.property(fc.array(number, { minLength: 1 }), fc.constantFrom(0, 1e9), (offsets, level) => {
      const numbers = offsets.map((offset) => level + offset);
      const summary = new Summary(false);
      numbers.forEach((value, time) => summary.add(time, 1, value, value, value));
      const codes = Float64Array.from(numbers);
      for (const turn of [round, unround]) turn(codes, codes.length, roundingFor(summary));
      expect(numbers.filter((value, at) => !(Math.abs(codes[at] - value) <= 5.01e-4 * Math.abs(value)))).toEqual([]);
    }),
    { seed: 6, numRuns: 500 },
  );
});

test.each([
  ["a steady whole number exactly", () => 25_273_532_416, [25_273_532_416, 25_273_532_416, 25_273_532_416]],
  ["a steady fraction exactly", () => 0.1, [0.1, 0.1, 0.1]],
  ["small changes of a large value", (at) => 1e13 + at, [1e13 + 29.5, 1e13, 1e13 + 59]],
  ["a small value beside a peak", (at) => (at === 9 ? 6e6 : 0.001_234), [100_000.001, 0.001_234, 6e6]],
  ["negative values", (at) => -at / 8, [-3.688, -7.375, 0]],
])("a tier keeps %s", async (_, valueAt, point) => {
  const { history, pass, points } = openHistory();
  history.store([segment(0, 59, { valueAt })]);
  pass(8 * DAY);
  const [[, mean, ...extremes]] = await points({ step: "1h", bands: true });
  expect(extremes).toEqual(point.slice(1));
  expect(Math.abs(mean - point[0])).toBeLessThanOrEqual(point[0] > 1e12 ? 0.5 : 0.0011);
});
