import { statSync } from "node:fs";
import { expect, test } from "vitest";
import { historyConfig } from "../../collector/history/config.ts";
import { sizeLimit } from "../../collector/history/store/limits.ts";
import { segmentBytes } from "./frames.ts";
import { DAY, HOUR, layoutOf, MINUTE, openHistory, run, segment, T0 } from "./segments.ts";

const GB = 1e9;
const noisy = (sequence) => 1e12 * Math.sin(sequence);
const config = { keep: { raw: "1d", minutes: "3d", hours: "20d" } };

test("each tier expires at its own age, and a query then gets the finest that is left", async () => {
  const { history, pass, points, ask, read, count } = openHistory({ config });
  history.store([segment(0, 119)]);
  pass(DAY);
  expect(await read()).toEqual(run(0, 119));
  pass(HOUR);
  expect(await read()).toEqual([]);
  expect(await points({ bands: true })).toEqual([
    [0, 29.5, 0, 59],
    [60, 89.5, 60, 119],
  ]);
  expect((await ask({ step: "10s" }))[0].coarse).toEqual([{ until: T0 + 2 * MINUTE, stepMs: MINUTE }]);
  expect((await ask({ step: "1m" }))[0].coarse).toBeUndefined();
  pass(2 * DAY);
  expect(await points({ bands: true })).toEqual([[0, 59.5, 0, 119]]);
  pass(17 * DAY);
  expect(await points()).toEqual([]);
  expect(["chunks", "passing", "pages", "names"].map((table) => count(`history_${table}`))).toEqual([0, 0, 0, 0]);
});

test("one answer goes from hours over minutes to single readings, with nothing twice", async () => {
  const { history, pass, points, ask } = openHistory({ config });
  for (const day of [0, 2, 4]) {
    history.store([segment(59, 60, { boot: day, offsetMs: T0 + day * DAY })]);
    pass(day < 4 ? 2 * DAY : HOUR);
  }
  const [two, four] = [(2 * DAY) / 1000, (4 * DAY) / 1000];
  expect(await points({ until: "0s" })).toEqual([
    [0, 59.5],
    [two, 59],
    [two + 60, 60],
    [four + 59, 59],
    [four + 60, 60],
  ]);
  expect((await ask({ until: "0s" }))[0].coarse.map(({ stepMs }) => stepMs)).toEqual([HOUR, MINUTE]);
});

test("data that comes after its raw tier has expired still reaches the others, once", async () => {
  const { history, pass, points } = openHistory({ config });
  pass(2 * DAY);
  for (let round = 0; round < 2; round++) {
    history.store([segment(0, 59)]);
    pass(HOUR);
    history.store([segment(60 + round, 60 + round, { valueAt: () => 1000 })]);
  }
  expect(await points({ step: "1h", bands: true })).toEqual([[0, expect.closeTo(3770 / 62, 1), 0, 1000]]);
});

test("the size limit takes the oldest raw readings but leaves their peaks, says so once, and shrinks the file", async () => {
  const store = openHistory({ maxSize: 1e6, now: T0 + 5 * DAY });
  const segments = Array.from({ length: 60 }, (_, at) => segment(4000 * at, 4000 * at + 3999, { valueAt: noisy }));
  store.history.store(segments);
  store.pass(0);
  const kept = await store.read();
  expect(kept.length).toBeGreaterThan(50_000);
  expect([kept[0][0], kept.at(-1)[0]]).toEqual([240_000 - kept.length, 239_999]);
  expect(store.log.lines).toEqual([expect.stringMatching(/limit of 1 MB, so its tier "raw".*raise history.maxSize/)]);
  const peaks = await store.points({ step: "1m", stat: "max", until: "0s" });
  expect(peaks.filter(([, peak]) => peak > 0.98e12)).toHaveLength(4000);
  store.database.get("PRAGMA wal_checkpoint");
  expect(statSync(store.path).size).toBeLessThan(2.1e6);
});

test("a limit that not even the coarse tiers fit in still holds", () => {
  const { history, pass, count } = openHistory({ maxSize: 1 });
  history.store([segment(0, 119)]);
  pass(0);
  expect(count("history_chunks")).toBe(0);
});

test("a removed node's chunks leave every tier, without harm to others", async () => {
  const { history, database, pass, count, read } = openHistory();
  history.store([segment(1, 10), segment(1, 10, { node: 2 })]);
  pass(HOUR);
  history.store([segment(11, 12), segment(11, 12, { node: 2 })]);
  database.write(() => history.forget(2));
  pass(0);
  expect([count("history_chunks"), count("history_passing"), count("history_pages")]).toEqual([4, 3, 1]);
  expect([count("history_forgotten"), count("history_runs WHERE node = 2")]).toEqual([0, 0]);
  expect([await read(1), await read(2)]).toEqual([run(1, 12), []]);
});

test("a layout goes with the last chunks that could use it, and comes back with late data", async () => {
  const { history, pass, count, read } = openHistory({ config });
  const bytes = segmentBytes([
    { time: 0, samples: [{ layout: layoutOf("gone"), values: [], deltas: [], elapsedMs: 0 }] },
  ]);
  history.store([{ ...segment(1, 1), bytes }, segment(2, 3)]);
  pass(DAY);
  history.store([segment(86_400, 86_401)]);
  pass(HOUR);
  expect(count("history_names WHERE kind = 0")).toBe(1);
  history.store([{ ...segment(1, 1, { boot: 9 }), bytes }]);
  expect(count("history_names WHERE kind = 0")).toBe(2);
  expect(await read()).toEqual(run(86_400, 86_401));
});

test("a clock that leaps years ahead expires nothing until it has held for a day, also across a restart", async () => {
  const before = openHistory();
  before.history.store([segment(1, 10)]);
  before.pass(0);
  before.close();
  const { history, read } = openHistory({ path: before.path, now: T0 + 9000 * DAY });
  for (const steady of [0, DAY - 1]) while (history.tidy(steady));
  expect(await read()).toEqual(run(1, 10));
  while (history.tidy(DAY));
  expect(await read()).toEqual([]);
});

test("what was stored while the clock was years ahead is merged once it is right again", () => {
  const before = openHistory({ now: T0 + 9000 * DAY });
  before.history.store([segment(1, 10)]);
  before.close();
  const { pass, count } = openHistory({ path: before.path });
  pass(0);
  expect(count("history_chunks WHERE shelf = 0")).toBe(0);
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
  expect(historyConfig.parse(undefined)).toEqual({ keep: { raw: 14 * DAY, minutes: 90 * DAY, hours: 730 * DAY } });
  expect(["20GB", "1.5 gb", "1GiB"].map((maxSize) => historyConfig.parse({ maxSize }).maxSize)).toEqual([
    2e10,
    1.5e9,
    2 ** 30,
  ]);
  for (const wrong of [
    { maxSize: "20" },
    { maxSize: 20 },
    { maxSize: "1MB" },
    { keep: { raw: "0s" } },
    { kep: "1d" },
  ]) {
    expect(historyConfig.safeParse(wrong).success).toBe(false);
  }
  expect(historyConfig.safeParse({ keep: "30d" }).error.message).toContain("give an age for each tier");
});
