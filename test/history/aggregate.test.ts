import { expect, test } from "vitest";
import { DAY, HOUR, openHistory, segment, T0 } from "./segments.ts";

/** For a minute, n1 reads 1, n2 reads 2 with a peak of 62, and n10 reads 10. Then n1 goes on alone. */
function threeNodes() {
  const store = openHistory({ now: T0 + HOUR });
  const { fleet, history } = store;
  fleet.update(fleet.get(1), { labels: { rack: "a", room: "1,2" } });
  fleet.update(fleet.get(2), { labels: { rack: "a" } });
  fleet.update(fleet.get(10), { domain: "office" });
  history.store([
    segment(0, 119, { valueAt: () => 1 }),
    segment(0, 59, { node: 2, valueAt: (second) => (second === 30 ? 62 : 2) }),
    segment(0, 59, { node: 10, valueAt: () => 10 }),
  ]);
  return store;
}

test("nodes are chosen by range, domain and labels together", async () => {
  const { ask } = threeNodes();
  const names = async (query) => (await ask(query)).map(({ node }) => node);
  expect(await names({ domain: "office" })).toEqual(["n10"]);
  expect(await names({ labels: "rack=a" })).toEqual(["n1", "n2"]);
  expect(await names({ labels: "room=1,2,rack=a" })).toEqual(["n1"]);
  expect(await names({ labels: "rack=a", nodes: "n2,n10,n2" })).toEqual(["n2"]);
  expect(await names({ labels: "rack=b" })).toEqual([]);
});

test.each([
  ["mean", [14 / 3, 1, 62]],
  ["sum", [14, 13, 73]],
  ["min", [1, 1, 62]],
  ["max", [10, 1, 62]],
  ["count", [3, 3, 3]],
])("the %s across nodes leaves out those without readings, raw or from a tier", async (aggregate, first) => {
  const { points, pass } = threeNodes();
  for (const wait of [0, DAY]) {
    pass(wait);
    expect(await points({ aggregate, step: "1m", bands: true })).toEqual([
      [0, ...first.map((value) => expect.closeTo(value, 6))],
      [60, 1, 1, 1],
    ]);
  }
});

test("the greatest of the maxima is the fleet's peak", async () => {
  expect(await threeNodes().points({ aggregate: "max", stat: "max", step: "1d" })).toEqual([[0, 62]]);
});

test("groups are by domain, label or node, and a node without the label is in the empty one", async () => {
  const { ask, request } = threeNodes();
  const groups = async (by) =>
    (await ask({ aggregate: "sum", by, step: "1h" })).map(({ node, group, series, points }) => [
      node,
      group,
      series,
      points[0][1],
    ]);
  expect(await groups("domain")).toEqual([
    ["*", { domain: "lab" }, 2, 4],
    ["*", { domain: "office" }, 1, 10],
  ]);
  expect(await groups("label:rack")).toEqual([
    ["*", { "label:rack": "" }, 1, 10],
    ["*", { "label:rack": "a" }, 2, 4],
  ]);
  expect((await groups("node")).map(([node]) => node)).toEqual(["n1", "n2", "n10"]);
  expect(await (await request({ aggregate: "sum", by: "domain,label:rack", step: "1h", format: "csv" })).text()).toBe(
    "domain,rack,time,value\nlab,a,2027-01-01T00:00:00.000Z,4\noffice,,2027-01-01T00:00:00.000Z,10\n",
  );
});

test("a sum does not dip where a step falls between a node's readings, or has only just begun", async () => {
  const { history, points } = openHistory({ now: T0 + 60_500 });
  const valueAt = (phase) => (second) => (second % 3 === phase ? 5 : NaN);
  history.store([segment(0, 60, { valueAt: valueAt(0) }), segment(0, 60, { node: 2, valueAt: valueAt(2) })]);
  const sums = async (query) => (await points({ aggregate: "sum", ...query })).map(([, sum]) => sum);
  expect(await sums({ step: "1s", since: T0 + 10_000 })).toEqual(Array(51).fill(10));
  expect(await sums({ step: "1m" })).toEqual([10, 10]);
});
