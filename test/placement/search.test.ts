import fc from "fast-check";
import { expect, test } from "vitest";
import { graphOf, worstOf } from "../../shared/placement/graph.ts";
import { bestSet, candidateSets } from "../../shared/placement/search.ts";
import { matrixOf } from "./matrices.ts";

const upTo = (size) => Array.from({ length: size }, (_, index) => index);
const subsets = (hosts, count) =>
  count === 0
    ? [[]]
    : hosts.flatMap((host, at) => subsets(hosts.slice(at + 1), count - 1).map((set) => [host, ...set]));
const scoreOf = (graph, set) => [worstOf(graph, set), set.reduce((sum, host) => sum + graph.loads[host], 0)];
const fromMatrix = (matrix, loads = matrix.map(() => 0)) => graphOf(loads, (a, b) => matrix[a][b]);

function bruteForce(graph, count) {
  const scores = subsets(upTo(graph.size), count).map((set) => scoreOf(graph, set));
  return scores.filter(([worst]) => worst < Infinity).sort((a, b) => a[0] - b[0] || a[1] - b[1])[0];
}

/** Few different latencies make many ties. */
const fleets = fc
  .record({ size: fc.integer({ min: 1, max: 12 }), levels: fc.constantFrom(1, 3, 1000) })
  .chain(({ size, levels }) => {
    const latency = fc.oneof({ arbitrary: fc.nat(levels), weight: 6 }, fc.constant(Infinity));
    return fc.record({
      count: fc.integer({ min: 1, max: size }),
      loads: fc.array(fc.nat(9), { minLength: size, maxLength: size }),
      cells: fc.array(latency, { minLength: size * size, maxLength: size * size }),
    });
  })
  .map(({ count, loads, cells }) => ({ count, graph: graphOf(loads, (a, b) => cells[a * loads.length + b]) }));

test("a small fleet gets what brute force finds, whatever the time limit", async () => {
  const property = fc.asyncProperty(fleets, async ({ graph, count }) => {
    const { members, exact } = await bestSet(graph, count, upTo(graph.size), 0);
    const best = bruteForce(graph, count);
    expect([exact, new Set(members).size]).toEqual([true, best ? count : 0]);
    expect(best && scoreOf(graph, members)).toEqual(best);
  });
  await fc.assert(property, { seed: 5, numRuns: 1000 });
});

test("so does one whose hosts span several words of a bit set", async () => {
  const coarse = matrixOf(70, "random").map((row) => row.map((ms) => Math.ceil(ms / 2)));
  const loads = upTo(70).map((host) => (host * 37) % 41);
  const graph = fromMatrix(coarse, loads);
  const { members, exact } = await bestSet(graph, 3, upTo(70), Infinity);
  expect([exact, scoreOf(graph, members)]).toEqual([true, bruteForce(graph, 3)]);
});

test("candidates are different cliques, and the first is the best", async () => {
  const property = fc.asyncProperty(fleets, async ({ graph, count }) => {
    const { sets } = await candidateSets(graph, count, 4, 0);
    expect(sets[0] && scoreOf(graph, sets[0])).toEqual(bruteForce(graph, count));
    expect(new Set(sets.map(String)).size).toBe(sets.length);
    expect(sets.filter((set) => set.length !== count || worstOf(graph, set) === Infinity)).toEqual([]);
  });
  await fc.assert(property, { seed: 6, numRuns: 200 });
});

test.each([
  [4, 3],
  [12, 9],
  [32, 24],
])("of %i hosts, no host is in all four sets of %i", async (size, count) => {
  const graph = graphOf(upTo(size), () => 1);
  const { sets } = await candidateSets(graph, count, 4, Infinity);
  expect(sets).toHaveLength(4);
  expect(upTo(size).filter((host) => sets.every((set) => set.includes(host)))).toEqual([]);
});

test("a search that cannot end gives its best so far, says so, and lets other work run", async () => {
  const graph = fromMatrix(matrixOf(300, "random"));
  let turns = 0;
  const timer = setInterval(() => turns++, 1);
  const { members, exact } = await bestSet(graph, 24, upTo(300), 1000);
  clearInterval(timer);
  expect([members.length, exact, turns > 0]).toEqual([24, false, true]);
});

test("a close group hidden among random latencies is found and proven", async () => {
  const matrix = matrixOf(300, "random");
  const group = upTo(24).map((index) => 12 * index + 5);
  for (const a of group) for (const b of group) matrix[a][b] /= 5;
  expect(await bestSet(fromMatrix(matrix), 24, upTo(300), Infinity)).toEqual({ members: group, exact: true });
});
