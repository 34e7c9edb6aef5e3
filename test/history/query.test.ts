import fc from "fast-check";
import { expect, test } from "vitest";
import { Allowance } from "../../collector/history/query/allowance.ts";
import { querySeriesSchema } from "../../collector/history/query/answer-schema.ts";
import { stepFor } from "../../collector/history/query/plan.ts";
import { segmentBytes } from "./frames.ts";
import { generatedSegments } from "./generated.ts";
import { DAY, HOUR, MINUTE, openHistory, segment, T0 } from "./segments.ts";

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
  const { history, open, ask } = openHistory();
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
  const { history, routes } = openHistory();
  const now = T0;
  history.store([segment(1, 1, { offsetMs: now - 900_000 }), segment(2, 2, { offsetMs: now - 60_000 })]);
  const values = async (search) => {
    const [{ points }] = await (await routes.request(`/query?fact=agent.spoolBytes${search}`)).json();
    return points.map(([, value]) => value);
  };
  expect([await values(""), await values("&since=1h"), await values("&until=10m")]).toEqual([[2], [1, 2], [1]]);
});

test("a step gives means at the steps' starts, and a gap or a missing reading has no point", async () => {
  const { history, points } = openHistory();
  history.store([segment(1, 14), segment(40, 43, { valueAt: (second) => (second === 41 ? NaN : second) })]);
  expect(await points({ step: "10s" })).toEqual([
    [0, 5],
    [10, 12],
    [40, 41.6666667],
  ]);
  expect(await points({ since: T0 + 14_000, until: T0 + 42_000 })).toEqual([
    [14, 14],
    [40, 40],
    [42, 42],
  ]);
});

test("points are in order of time even if the clock stepped back", async () => {
  const { history, points } = openHistory();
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
    [2, 3.33333333],
  ]);
});

test("an instance keeps one series through changes of layout, and can be asked for alone", async () => {
  const { history, ask, points, pass } = openHistory();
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
  pass(DAY);
  expect(await points({ fact: "service.state", step: "1h" })).toEqual([
    [0, "running"],
    [0, "running"],
  ]);
  expect(await points({ fact: "service.up", param: "web", step: "1h", bands: true })).toEqual([[0, 0.6667, 0, 1]]);
});

test("a fact that derives from deltas is the same stored as open", async () => {
  const { history, open, points } = openHistory();
  open.push({ ...segment(1, 120), bytes: generatedSegments(1, 1)[0] });
  const whileOpen = await points({ fact: "cpu.busyPercent" });
  history.store(open.splice(0));
  expect(whileOpen).toHaveLength(120);
  expect(await points({ fact: "cpu.busyPercent" })).toEqual(whileOpen);
});

test("an answer says when a part of it is damaged", async () => {
  const { history, database, ask } = openHistory();
  history.store([segment(1, 5)]);
  database.write(() => database.run("UPDATE history_names SET deflated = x'0300'"));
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
  [{ domain: "lav" }, 'no node is in the domain "lav"; did you mean "lab"?'],
  [{ labels: "rack=a" }, 'no node has the label "rack"'],
  [{ labels: "rack" }, "write NAME=VALUE"],
  [{ labels: "rack=a,rack=b" }, 'two values of "rack"'],
  [{ step: "1m", points: 5 }, "not both"],
  [{ points: 1 }, "points:"],
  [{ by: "domain" }, "needs an aggregate"],
  [{ aggregate: "sum", by: "rack" }, "label:NAME"],
  [{ aggregate: "sum", by: "param" }, "has no parameter"],
  [{ aggregate: "sum", step: "10ms" }, "at least 1s"],
  [{ aggregate: "sum", step: "1s", since: "9d" }, "at most 100,000 steps"],
  [{ fact: "service.state", bands: true }, "fact of words"],
])("refuses %j", async (query, message) => {
  expect((await openHistory().ask(query)).error).toContain(message);
});

test("a step can give its minimum or maximum, or both beside the mean, and always covers all its readings", async () => {
  const { history, points, ask } = openHistory();
  history.store([segment(1, 25)]);
  const range = { since: T0 + 12_000, until: T0 + 13_000, step: "10s" };
  expect(await points({ ...range, stat: "min" })).toEqual([[10, 10]]);
  expect(await points({ ...range, stat: "max" })).toEqual([[10, 19]]);
  expect(await points({ ...range, bands: true })).toEqual([[10, 14.5, 10, 19]]);
  const [entry] = await ask({ points: 500, bands: true });
  expect(querySeriesSchema.strict().parse(entry).stepMs).toBe(3 * MINUTE);
});

test("a number of points gives a step that a tier serves", () => {
  expect([MINUTE, HOUR, 6 * HOUR, 7 * DAY, 365 * DAY].map((rangeMs) => stepFor(rangeMs, 500))).toEqual([
    1000,
    8000,
    MINUTE,
    21 * MINUTE,
    18 * HOUR,
  ]);
});

test("any reading comes back exactly, and with a step to nine digits", async () => {
  const any = fc.oneof(fc.double({ noNaN: true, noDefaultInfinity: true }), fc.maxSafeInteger());
  const usual = fc.tuple(fc.integer(), fc.nat(20)).map(([digits, decimals]) => digits / 10 ** decimals);
  const values = [
    0.999_999_999_9,
    99_999_999.96,
    1e9,
    1e15 - 1,
    ...fc.sample(fc.oneof(any, usual), { seed: 1, numRuns: 6000 }),
  ];
  const { history, points } = openHistory();
  history.store([segment(0, values.length - 1, { valueAt: (at) => values[at] })]);
  expect((await points()).map(([, value]) => value + 0)).toEqual(values.map((value) => value + 0));
  const stepped = await points({ step: "1s" });
  expect(stepped).toHaveLength(values.length);
  expect(stepped.filter(([at, value]) => !(Math.abs(value - values[at]) <= 5.1e-9 * Math.abs(value)))).toEqual([]);
});

test("CSV has a row for each point, and what users named stays text in a spreadsheet", async () => {
  const { history, request } = openHistory();
  history.store([services({ '=HYPERLINK("x")': 0, "a,b": 1, " @c": 0 }), segment(5, 5, { valueAt: () => -1.5 })]);
  const response = await request({ fact: "service.state", format: "csv" });
  expect(response.headers.get("content-type")).toBe("text/csv; charset=utf-8");
  expect((await response.text()).split("\n")).toEqual([
    "node,name,time,value",
    "n1,' @c,2027-01-01T00:00:00.000Z,running",
    `n1,"'=HYPERLINK(""x"")",2027-01-01T00:00:00.000Z,running`,
    'n1,"a,b",2027-01-01T00:00:00.000Z,failed',
    "",
  ]);
  expect(await (await request({ format: "csv", bands: true })).text()).toBe(
    "node,time,value,min,max\nn1,2027-01-01T00:00:05.000Z,-1.5,-1.5,-1.5\n",
  );
});

test("a heavy query lets the event loop turn and stops when its client leaves", async () => {
  const { history, ask, request } = openHistory();
  const { bytes } = segment(1, 5000);
  history.store(
    Array.from({ length: 60 }, (_, boot) => ({ ...segment(1, 1), boot, bytes, offsetMs: T0 + 5e6 * boot })),
  );
  let turns = 0;
  const counter = setInterval(() => turns++, 0);
  expect((await ask({ until: T0 + 30 * DAY }))[0].points).toHaveLength(300_000);
  clearInterval(counter);
  expect(turns).toBeGreaterThan(0);

  const client = new AbortController();
  let reads = 0;
  const readSheet = history.reader.readSheet.bind(history.reader);
  history.reader.readSheet = (...args) => (++reads === 3 && client.abort(), readSheet(...args));
  expect((await ask({ until: T0 + 30 * DAY }, { signal: client.signal })).error).toContain("called off");
  expect(reads).toBe(3);

  const reader = new AbortController();
  const response = await request({}, { signal: reader.signal });
  reader.abort();
  await expect(response.text()).rejects.toThrow("called off");
});

test("an answer past the limit is refused with the remedy", async () => {
  const points = Array.from({ length: 100_001 }, (_, at) => [T0 - DAY + at, 1]);
  const series = Array.from({ length: 20 }, (_, name) => ({ node: 1, params: { name: `s${name}` }, points }));
  const { ask } = openHistory({ remote: { read: async () => series } });
  expect((await ask({ fact: "check.up", since: T0 - DAY })).error).toMatch(/over 2,000,000 points; give a step/);
});

test("queries together hold a bounded number of points, and small ones still pass", () => {
  const usage = { queries: 0, points: 0 };
  const { signal } = new AbortController();
  const all = Array.from({ length: 256 }, () => new Allowance(usage, new AbortController().signal));
  expect(() => new Allowance(usage, signal)).toThrow("256 queries are under way");
  for (const large of all.slice(0, 3)) large.hold(2_000_000);
  all[3].hold(500);
  expect(() => all[4].hold(100_000)).toThrow("too many large queries");
  for (const each of [...all, ...all]) each.release();
  expect(usage).toEqual({ queries: 0, points: 0 });
});
