import { expect, test } from "vitest";
import { DAY, HOUR, MINUTE, openHistory, segment, T0 } from "./segments.ts";

/** Two minutes whose raw readings have expired, and one reading of two days later. */
function withSource(answer) {
  const asked = [];
  const remote = { gaps: [], read: async (query) => (asked.push(query), answer(query)) };
  const store = openHistory({ config: { keep: { raw: "1d" } }, remote });
  store.history.store([segment(0, 119)]);
  store.pass(2 * DAY);
  store.history.store([segment(0, 0, { boot: 8, offsetMs: T0 + 2 * DAY })]);
  const points = (query) => store.points({ nodes: "n1", until: "0s", ...query });
  return { ...store, asked, points };
}

const LATER = [(2 * DAY) / 1000, 0];

test("the source gives what is no longer local at the wanted step, and a coarser tier what neither has", async () => {
  const { points, asked } = withSource(() => [{ node: 1, params: {}, points: [[T0 + 70_000, 7, 6, 8]] }]);
  expect(await points({ step: "10s", bands: true })).toEqual([
    [0, 29.5, 0, 59],
    [70, 7, 6, 8],
    [...LATER, 0, 0],
  ]);
  expect(asked).toMatchObject([{ from: T0, to: T0 + 2 * MINUTE - 1, stepMs: 10_000, nodes: [{ id: 1, name: "n1" }] }]);
});

test("the source is not asked for what a tier has, but for the time before the first local reading", async () => {
  const { points, asked } = withSource(() => [{ node: 1, params: {}, points: [[T0 - HOUR, 7]] }]);
  expect(await points({ step: "1h" })).toEqual([[0, 59.5], LATER]);
  expect(asked).toEqual([]);
  expect(await points({ step: "1h", since: T0 - DAY })).toEqual([[-3600, 7], [0, 59.5], LATER]);
  expect(asked).toMatchObject([{ from: T0 - DAY, to: T0 - 1 }]);
});

test("if the source fails, the answer has what is local and says why it may lack more", async () => {
  const { points, ask } = withSource(() => Promise.reject(new Error("it is down")));
  expect(await points()).toEqual([[0, 29.5], [60, 89.5], LATER]);
  expect(await ask({ aggregate: "sum", step: "10s" })).toMatchObject([{ node: "*", incomplete: "it is down" }]);
});

test("the source fills what a restore has lost, and a local point is never doubled", async () => {
  const asked = [];
  const seconds = [50, 60, 70, 120, 130];
  async function read({ from, to, stepMs = 1 }) {
    asked.push([from - T0, to - T0]);
    const times = seconds.map((second) => T0 + 1000 * second + 3).map((time) => time - (time % stepMs));
    return [{ node: 1, params: {}, points: [...new Set(times)].map((time) => [time, -1]) }];
  }
  const gaps = [
    { from: T0 + 45_000, to: T0 + 135_000 },
    { from: T0 + 90_000, to: T0 + 100_000 },
  ];
  const { history, points } = openHistory({ remote: { gaps, read } });
  history.store([segment(0, 59), segment(120, 179)]);
  expect(await points({ nodes: "n1", step: "1m" })).toEqual([
    [0, 29.5],
    [60, -1],
    [120, 149.5],
  ]);
  expect(asked).toEqual([[0, 3 * MINUTE - 1]]);
  const all = await points({ nodes: "n1" });
  expect([all.length, ...all.slice(59, 63)]).toEqual([122, [59, 59], [60.003, -1], [70.003, -1], [120, 120]]);
  await points({ nodes: "n1", since: T0 + 3 * MINUTE });
  expect(asked).toHaveLength(2);
});
