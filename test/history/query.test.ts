import { expect, test } from "vitest";
import { historyRoutes } from "../../collector/history/routes.ts";
import { fleetNode } from "../support/core.ts";
import { segmentBytes } from "./frames.ts";
import { generatedSegment } from "./generated.ts";
import { openHistory, segment, T0 } from "./segments.ts";

function openQueries() {
  const store = openHistory();
  for (const id of [10, 2, 1]) store.fleet.add(fleetNode(id));
  const routes = historyRoutes(store.history, store.fleet).onError((error, context) =>
    context.json(error.message, 400),
  );
  const ask = async (query, init) => {
    const search = new URLSearchParams({ fact: "agent.spoolBytes", since: T0, until: T0 + 864e5, ...query });
    return (await routes.request(`/query?${search.toString()}`, init)).json();
  };
  const points = async (query) =>
    (await ask(query)).flatMap((series) => series.points.map(([time, value]) => [(time - T0) / 1000, value]));
  return { ...store, routes, ask, points };
}

/** A segment of the services probe, from each second's states by name. */
function services(...seconds) {
  const frames = seconds.map((states, second) => {
    const series = Object.keys(states).map((name) => ({ name: "service_state", labels: { name } }));
    const values = Object.values(states);
    const layout = { probe: "services", periodMs: 1000, series };
    return { time: 1000 * second, samples: [{ layout, values, deltas: values.map(() => NaN), elapsedMs: 1000 }] };
  });
  return { ...segment(1, seconds.length), bytes: segmentBytes(frames) };
}

test("gives each node's readings, stored or still open, with nodes in natural order", async () => {
  const { history, open, ask } = openQueries();
  history.store([segment(1, 1, { node: 10 }), segment(1, 1, { node: 2 })]);
  open.push(segment(2, 2, { node: 2 }));
  const head = { fact: "agent.spoolBytes", params: {}, unit: "bytes" };
  expect(await ask()).toEqual([
    {
      node: "n2",
      ...head,
      points: [
        [T0 + 1000, 1],
        [T0 + 2000, 2],
      ],
    },
    { node: "n10", ...head, points: [[T0 + 1000, 1]] },
  ]);
  expect((await ask({ nodes: "n[1-2]" })).map(({ node }) => node)).toEqual(["n2"]);
});

test("looks back ten minutes by default, and takes ages", async () => {
  const { history, routes } = openQueries();
  const now = Date.now();
  history.store([segment(1, 1, { offsetMs: now - 900_000 }), segment(2, 2, { offsetMs: now - 60_000 })]);
  const values = async (search) => {
    const [{ points }] = await (await routes.request(`/query?fact=agent.spoolBytes${search}`)).json();
    return points.map(([, value]) => value);
  };
  expect([await values(""), await values("&since=1h"), await values("&until=10m")]).toEqual([[2], [1, 2], [1]]);
});

test("a step gives means at the steps' starts, and a gap or a missing reading has no point", async () => {
  const { history, points } = openQueries();
  history.store([segment(1, 14), segment(40, 43, { valueAt: (second) => (second === 41 ? NaN : second) })]);
  expect(await points({ step: "10s" })).toEqual([
    [0, 5],
    [10, 12],
    [40, 125 / 3],
  ]);
  expect(await points({ since: T0 + 14_000, until: T0 + 42_000 })).toEqual([
    [14, 14],
    [40, 40],
    [42, 42],
  ]);
});

test("points are in order of time even if the clock stepped back", async () => {
  const { history, points } = openQueries();
  history.store([segment(1, 3), segment(4, 5, { offsetMs: T0 - 2500 })]);
  expect(await points()).toEqual([
    [1, 1],
    [1.5, 4],
    [2, 2],
    [2.5, 5],
    [3, 3],
  ]);
  expect(await points({ step: "2s" })).toEqual([
    [0, 2.5],
    [2, 10 / 3],
  ]);
});

test("an instance keeps one series through changes of layout, and can be asked for alone", async () => {
  const { history, ask, points } = openQueries();
  history.store([services({ web: 0 }, { db: 0, web: 1 }, { web: 3, db: 0 }, { web: 0 })]);
  expect((await ask({ fact: "service.up" })).map(({ params }) => params)).toEqual([{ name: "db" }, { name: "web" }]);
  expect(await points({ fact: "service.up", param: "web" })).toEqual([
    [0, 1],
    [1, 0],
    [3, 1],
  ]);
  expect(await points({ fact: "service.up", param: "name=web", step: "2s" })).toEqual([
    [0, 0.5],
    [2, 1],
  ]);
  expect(await points({ fact: "service.state", param: "web", step: "2s" })).toEqual([
    [0, "failed"],
    [2, "running"],
  ]);
});

test("a fact that derives from deltas is the same stored as open", async () => {
  const { history, open, points } = openQueries();
  open.push({ ...segment(1, 120), bytes: generatedSegment(1) });
  const whileOpen = await points({ fact: "cpu.busyPercent" });
  history.store(open.splice(0));
  expect(whileOpen).toHaveLength(120);
  expect(await points({ fact: "cpu.busyPercent" })).toEqual(whileOpen);
});

test("an answer says when a part of it is damaged", async () => {
  const { history, database, ask } = openQueries();
  history.store([segment(1, 5)]);
  database.write(() => database.run("UPDATE history_layouts SET text = replace(text, 'spool', 'spoil')"));
  expect(await ask()).toMatchObject([{ node: "n1", damaged: 1, points: [] }]);
});

test.each([
  [{ fact: "cpu.busypercnt" }, 'did you mean "cpu.busyPercent"?'],
  [{ fact: "node.state" }, "wakeherd events"],
  [{ nodes: "n3" }, 'no node is named "n3"'],
  [{ step: "0s" }, "step: must be at least 1ms"],
  [{ since: "yesterday" }, 'since: "yesterday" is not a time'],
  [{ since: T0 + 2, until: T0 + 1 }, "swap them"],
  [{ param: "/home" }, "has no parameter"],
  [{ fact: "service.up", param: "mount=/" }, 'is "name", not "mount"'],
])("refuses %j", async (query, message) => {
  expect(await openQueries().ask(query)).toContain(message);
});

test("a heavy query lets the event loop turn, can be called off, and is refused past the limit with the remedy", async () => {
  const { history, ask } = openQueries();
  const { bytes } = segment(1, 5000);
  history.store(Array.from({ length: 401 }, (_, boot) => ({ ...segment(1, 1), boot, bytes })));
  let turns = 0;
  const counter = setInterval(() => turns++, 0);
  expect(await ask()).toMatch(/over 2,000,000 points; give a step/);
  clearInterval(counter);
  expect(turns).toBeGreaterThan(2);
  expect(await ask({}, { signal: AbortSignal.abort() })).toContain("called off");
  expect((await ask({ step: "1s" }))[0].points).toHaveLength(5000);
});
