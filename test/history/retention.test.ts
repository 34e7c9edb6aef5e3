import { statSync } from "node:fs";
import { expect, test } from "vitest";
import { ChunkStore } from "../../collector/history/chunk-store.ts";
import { historyConfig } from "../../collector/history/config.ts";
import { sizeLimit } from "../../collector/history/limits.ts";
import { Retention } from "../../collector/history/retention.ts";
import { segmentBytes } from "./frames.ts";
import { layoutOf, openHistory, run, segment, T0 } from "./segments.ts";

const DAY = 86_400_000;
const GB = 1e9;
const noisy = (sequence) => 1e12 * Math.sin(sequence);

/** Runs retention to its end at a time, and says how many steps that took. */
function sweeper({ core, path }, config) {
  const retention = new Retention(core, new ChunkStore(core.database, core.log), config, path);
  return (wall, steady = 0) => {
    let steps = 1;
    while (retention.step(wall, steady)) steps++;
    return steps;
  };
}

const count = (database, table) => database.get(`SELECT count(*) AS rows FROM ${table}`).rows;

test("what is older than `keep` goes, in several steps, and the rest stays whole", async () => {
  const store = openHistory();
  store.history.store(Array.from({ length: 500 }, (_, index) => segment(10 * index + 1, 10 * index + 10)));
  expect(sweeper(store, { keep: DAY })(T0 + DAY + 4_505_000)).toBeGreaterThan(2);
  expect(await store.read()).toEqual(run(4501, 5000));
});

test("the size limit takes the oldest first, says so once, and shrinks the file", async () => {
  const store = openHistory();
  const segments = Array.from({ length: 100 }, (_, at) => segment(4000 * at + 1, 4000 * at + 4000, { valueAt: noisy }));
  store.history.store(segments);
  const sweep = sweeper(store, { keep: 30 * DAY, maxSize: 1e6 });
  for (let round = 0; round < 5; round++) sweep(T0 + 5 * DAY);
  const kept = await store.read();
  expect(kept.length).toBeGreaterThan(80_000);
  expect(kept.map(([second]) => second)).toEqual(run(400_001 - kept.length, 400_000).map(([second]) => second));
  expect(store.log.lines).toEqual([expect.stringMatching(/reached its limit of 1 MB.*raise history.maxSize/)]);
  store.database.get("PRAGMA wal_checkpoint");
  expect(statSync(store.path).size).toBeLessThan(1.6e6);
});

test("a removed node's bytes are freed without harm to the chunks between them", async () => {
  const store = openHistory();
  for (let at = 0; at < 10; at++) {
    store.history.store([segment(at + 1, at + 1), segment(5000 * at, 5000 * at + 4000, { node: 2, valueAt: noisy })]);
  }
  const before = count(store.database, "history_blocks");
  store.database.write(() => store.history.forget(2));
  sweeper(store, { keep: DAY })(T0);
  store.history.store([segment(11, 12)]);
  expect(count(store.database, "history_blocks")).toBeLessThan(before / 3);
  expect(count(store.database, "history_forgotten")).toBe(0);
  expect([await store.read(1), await store.read(2)]).toEqual([run(1, 12), []]);
});

test("a layout goes with the last chunks that could use it, and one in use stays", async () => {
  const store = openHistory();
  const { history, database } = store;
  const bytes = segmentBytes([
    { time: 0, samples: [{ layout: layoutOf("gone"), values: [], deltas: [], elapsedMs: 0 }] },
  ]);
  history.store([{ ...segment(1, 1), bytes }, segment(2, 3)]);
  // As if 400 MB had been stored since.
  database.write(() => database.run("INSERT INTO history_blocks VALUES (100000, x'00')"));
  history.store([segment(100, 101)]);
  sweeper(store, { keep: DAY })(T0 + DAY + 50_000);
  expect(count(database, "history_layouts")).toBe(1);
  expect(await store.read()).toEqual(run(100, 101));
});

test("a clock that leaps years ahead expires nothing until it has held for a day, also across a restart", async () => {
  const before = openHistory();
  before.history.store([segment(1, 10)]);
  sweeper(before, { keep: DAY })(T0);
  before.close();
  const store = openHistory(before.path);
  const sweep = sweeper(store, { keep: DAY });
  sweep(T0 + 9000 * DAY, 0);
  sweep(T0 + 9000 * DAY, DAY - 1);
  expect(await store.read()).toEqual(run(1, 10));
  sweep(T0 + 9001 * DAY, DAY);
  expect(await store.read()).toEqual([]);
});

test.each([
  ["half of the room by default", {}, 10, 90, 50],
  ["what the config says", { maxSize: 70 * GB }, 10, 90, 70],
  ["never the whole disk", { maxSize: 500 * GB }, 10, 90, 90],
  ["most of what it has when something else fills the disk", {}, 40, 0, 36],
])("history may take %s", (_, config, file, free, limit) => {
  expect(sizeLimit(config, { fileBytes: file * GB, freeBytes: free * GB })).toBe(limit * GB);
});

test("the config has defaults, and reads sizes", () => {
  expect(historyConfig.parse(undefined)).toEqual({ keep: 30 * DAY });
  expect(["20GB", "1.5 gb", "1GiB"].map((maxSize) => historyConfig.parse({ maxSize }).maxSize)).toEqual([
    2e10,
    1.5e9,
    2 ** 30,
  ]);
  for (const wrong of [{ maxSize: "20" }, { maxSize: 20 }, { maxSize: "1MB" }, { keep: "0s" }, { kep: "1d" }]) {
    expect(historyConfig.safeParse(wrong).success).toBe(false);
  }
});
