import fc from "fast-check";
import { expect, test } from "vitest";
import { segmentBytes } from "./frames.ts";
import { HOUR, layoutOf, openHistory, run, segment, T0 } from "./segments.ts";

const noisy = (sequence) => Math.floor(1e12 * Math.abs(Math.sin(sequence)));
const valuesOf = (found) => found.map(([, value]) => value);

test("stored segments survive a restart, apart by node", async () => {
  const before = openHistory();
  expect(before.history.store([segment(121, 240), segment(1, 120), segment(1, 5, { node: 2 })])).toBe(true);
  before.close();
  const { read, history } = openHistory({ path: before.path });
  history.store([segment(241, 250)]);
  expect(await read(1)).toEqual(run(1, 250));
  expect(await read(2)).toEqual(run(1, 5));
  expect(await read(1, T0 + 119_000, T0 + 122_000)).toEqual(run(119, 122));
  expect(await read(1, T0 + 50_000, T0 + 51_000)).toEqual(run(50, 51));
});

test("a longer copy continues a shorter one at its times; a repeat or a shorter one changes nothing", async () => {
  const { history, read } = openHistory();
  history.store([segment(1, 40)]);
  history.store([segment(1, 120, { offsetMs: T0 + 333 })]);
  history.store([segment(1, 120, { offsetMs: T0 + 777 }), segment(1, 60)]);
  expect(await read()).toEqual(run(1, 120));
});

test("two runs of an agent that use the same sequence numbers both count", async () => {
  const { history, read } = openHistory();
  history.store([segment(1, 2, { boot: 2 ** 53 - 1 }), segment(1, 1, { boot: 2 ** 53 - 2, offsetMs: T0 + 9000 })]);
  expect(await read()).toEqual([...run(1, 2), [10, 1]]);
});

test("whatever is stored or open, in any order and however often, each sample is read once and in order", async () => {
  const copy = fc.record({ index: fc.nat(4), length: fc.integer({ min: 1, max: 600 }) });
  const { history, read, open, pass } = openHistory();
  let node = 0;
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.array(copy, { maxLength: 4 })),
      fc.array(copy, { maxLength: 3 }),
      async (batches, held) => {
        node++;
        const make = ({ index, length }) => segment(600 * index + 1, 600 * index + length, { node, valueAt: noisy });
        for (const batch of batches) {
          history.store(batch.map(make));
          if (batch.length % 2) pass(HOUR / 2);
        }
        open.push(...held.map(make));
        const sent = [...batches.flat(), ...held].flatMap(({ index, length }) =>
          run(600 * index + 1, 600 * index + length),
        );
        const seconds = [...new Set(valuesOf(sent))].sort((a, b) => a - b);
        expect(await read(node)).toEqual(seconds.map((second) => [second, noisy(second)]));
      },
    ),
    { seed: 3, numRuns: 15 },
  );
});

test("an open copy takes the times of the part that is stored", async () => {
  const { history, read, open } = openHistory();
  history.store([segment(1, 10)]);
  open.push(segment(1, 30, { offsetMs: T0 + 250 }));
  expect(await read()).toEqual(run(1, 30));
});

test("segments that are stored, continued or merged during a read are neither lost nor repeated", async () => {
  const { history, open, pass } = openHistory();
  history.store(Array.from({ length: 100 }, (_, index) => segment(10 * index + 1, 10 * index + 5)));
  open.push(segment(1001, 1005));
  const seen = [];
  for await (const { samples } of history.samples(1, new Set(["agent"]), 0, 2 * T0)) {
    if (seen.push(samples[0].values[1]) !== 7) continue;
    open.length = 0;
    history.store(Array.from({ length: 101 }, (_, index) => segment(10 * index + 1, 10 * index + 10)));
    pass(HOUR);
  }
  expect(new Set(seen).size).toBe(seen.length);
  expect(seen.filter((value) => (value - 1) % 10 < 5)).toHaveLength(505);
});

test("reads that take turns, or end early, keep their own readings", async () => {
  const { history, open, read } = openHistory();
  const nodes = [1, 2, 10];
  for (const node of nodes) {
    const options = { node, valueAt: (sequence) => 1000 * node + sequence };
    history.store([0, 10, 20, 30].map((before) => segment(before + 1, before + 10, options)));
    open.push(segment(41, 50, options));
  }
  const readers = nodes.map((node) => history.samples(node, new Set(["agent"]), 0, 2 * T0)[Symbol.asyncIterator]());
  for (let sequence = 1; sequence <= 50; sequence++) {
    const values = [];
    for (const reader of readers) values.push((await reader.next()).value.samples[0].values[1]);
    expect(values).toEqual(nodes.map((node) => 1000 * node + sequence));
    for await (const _ of history.samples(2, new Set(["agent"]), 0, 2 * T0)) break;
    expect(await read(10)).toHaveLength(50);
  }
});

test("only the probes that were asked for are given", async () => {
  const { history, open } = openHistory();
  const sample = (probe) => ({ layout: layoutOf(probe, "a"), values: [1], deltas: [NaN], elapsedMs: 0 });
  const bytes = segmentBytes([{ time: 0, samples: [sample("cpu"), sample("load")] }]);
  history.store([{ ...segment(1, 1), bytes }]);
  open.push({ ...segment(2, 2), bytes });
  const probes = [];
  for await (const { samples } of history.samples(1, new Set(["load"]), 0, 2 * T0)) {
    probes.push(...samples.map(({ layout }) => layout.probe));
  }
  expect(probes).toEqual(["load", "load"]);
});

test("a damaged chunk costs only itself, also in the tiers, and the log says which", async () => {
  const { history, read, database, log, pass, points } = openHistory();
  history.store([segment(1, 10), segment(11, 20), segment(21, 30)]);
  const { bytes } = database.get("SELECT bytes FROM history_passing WHERE id = 2");
  bytes[9] ^= 4;
  database.write(() => database.run("UPDATE history_passing SET bytes = ? WHERE id = 2", bytes));
  expect(await read()).toEqual([...run(1, 10), ...run(21, 30)]);
  expect(log.lines).toEqual([expect.stringMatching(/from 2027-01-01T00:00:11.000Z to .*:20.000Z is damaged/)]);
  pass(HOUR);
  expect(await read()).toEqual([...run(1, 10), ...run(21, 30)]);
  expect(await points({ step: "1h" })).toEqual([[0, 15.5]]);
});

test("a segment with an impossible time is dropped without holding up the others", async () => {
  const { history, read, log } = openHistory();
  const bad = [segment(1, 2, { offsetMs: NaN }), segment(3, 4, { offsetMs: 1e300 }), segment(5, 6, { boot: NaN })];
  expect(history.store([...bad, segment(7, 8)])).toBe(true);
  expect(await read()).toEqual(run(7, 8));
  expect(log.lines).toContain("history drops a segment of node 1: a time is out of range");
});

test("a full disk makes store say no, and the same segments are stored whole once there is room", async () => {
  const { history, read, database } = openHistory();
  const segments = [segment(1, 3000, { valueAt: noisy })];
  database.get(`PRAGMA max_page_count = ${database.get("PRAGMA page_count").page_count}`);
  expect(history.store(segments)).toBe(false);
  expect(await read()).toEqual([]);
  database.get("PRAGMA max_page_count = 100000");
  expect(history.store(segments)).toBe(true);
  expect(valuesOf(await read())).toEqual(valuesOf(run(1, 3000)).map(noisy));
});

test("history follows a reclaimed node, and a removed node's is gone at once", async () => {
  const { history, read, database } = openHistory();
  history.store([segment(1, 5), segment(6, 9, { node: 2, boot: 8 }), segment(1, 3, { node: 3 })]);
  database.write(() => {
    history.reassign(1, 2);
    history.forget(3);
  });
  history.store([segment(1, 5, { node: 2 })]);
  expect([await read(1), await read(2), await read(3)]).toEqual([[], run(1, 9), []]);
});

test("listeners hear of the frames that are new, once they are stored", () => {
  const { history } = openHistory();
  const heard = [];
  history.on("stored", (node, start, end) => heard.push([node, start - T0, end - T0]));
  for (const last of [5, 5, 9]) history.store([segment(1, last)]);
  expect(heard).toEqual([
    [1, 1000, 5000],
    [1, 6000, 9000],
  ]);
});

test("the record of what is stored stays small: a row for an unbroken run, and few for an agent that keeps restarting", () => {
  const { history, count, pass } = openHistory();
  history.store([segment(1, 5), segment(11, 15), segment(16, 20), segment(6, 10)]);
  expect(count("history_runs")).toBe(1);
  for (let round = 0; round < 60; round++) {
    history.store(Array.from({ length: 10 }, (_, boot) => segment(1, 1, { boot: 100 + 10 * round + boot })));
    pass(1);
  }
  expect(count("history_runs")).toBeLessThan(280);
});
