import { statSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { shareOut } from "../../collector/history/query/share.ts";
import { RAW } from "../../collector/history/tiers.ts";
import { probeFacts } from "../../shared/facts/catalogue.ts";
import { fleetNode } from "../support/core.ts";
import { DAY, HOUR, openHistory, run, segment, T0 } from "./segments.ts";

const ask = {
  fact: probeFacts.get("agent.spoolBytes"),
  stat: "mean",
  bands: false,
  stepMs: 1,
  layers: [{ tier: RAW, from: T0, to: T0 + DAY, stepMs: 1 }],
};
const cellsOf = (points) => Float64Array.from(points.flatMap(([second, value]) => [T0 + 1000 * second, value]));

test("nodes come once each and in order, however late or little the other thread answers", async () => {
  const behaviour = fc.record({
    delay: fc.oneof(fc.nat(60), fc.constant(Infinity)),
    gives: fc.nat(30),
    skips: fc.nat(30),
  });
  const sizes = fc.array(fc.oneof(fc.nat(500), fc.constant(90_000)), { maxLength: 150, size: "max" });
  const property = fc.asyncProperty(sizes, fc.array(behaviour, { maxLength: 8 }), async (points, behaviours) => {
    const gathered = (place) => ({ place, points: points[place] });
    const [left, pending, found] = [[...behaviours], [], []];
    const gatherers = {
      async here(place) {
        for (const each of pending) if (each.delay-- === 0) each.answer();
        return gathered(place);
      },
      there(from, to) {
        if (left.length === 0) return undefined;
        const { delay, gives, skips } = left.pop();
        const results = Array.from({ length: Math.min(gives, to - from) }, (_, at) =>
          at === skips ? undefined : gathered(from + at),
        );
        return new Promise((resolve) => void pending.push({ delay, answer: () => resolve(results) }));
      },
    };
    for await (const { place } of shareOut(points.length, gatherers)) found.push(place);
    expect(found).toEqual([...points.keys()]);
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test("the second thread reads final, fresh and open readings once each, and leaves damage to the first", async () => {
  const { history, database, open, pass } = openHistory();
  history.store([segment(1, 10)]);
  pass(HOUR);
  history.store([segment(11, 20), segment(1, 5, { node: 2 })]);
  open.push(segment(11, 25));
  const ofSecond = "(SELECT -id FROM history_chunks WHERE node = 2)";
  database.write(() => database.run(`UPDATE history_passing SET bytes = x'00' WHERE id = ${ofSecond}`));
  const [first, second] = await history.thread.gather(ask, [1, 2]);
  expect([first.instances[0].cells, second]).toEqual([cellsOf(run(1, 25)), undefined]);
});

test("a thread that cannot open the database gives its nodes back", async () => {
  const { history } = openHistory({ path: ":memory:" });
  expect(await history.thread.gather(ask, [1])).toEqual([]);
});

test("closing in the middle of its work ends the thread, and lets the database's log be emptied", async () => {
  const { history, path, close } = openHistory();
  history.store([segment(1, 10)]);
  await history.thread.gather(ask, [1]);
  const unfinished = [1, 2, 3].map(() => history.thread.gather(ask, Array(3000).fill(1)));
  await unfinished[0];
  close();
  await Promise.all(unfinished);
  expect(statSync(`${path}-wal`, { throwIfNoEntry: false })?.size ?? 0).toBe(0);
});

test("a large query has every node's own readings in order, and its sum each of them once", async () => {
  const { history, fleet, ask: query } = openHistory();
  const ids = Array.from({ length: 200 }, (_, at) => 11 + at);
  for (const id of ids) fleet.add(fleetNode(id));
  history.store(ids.map((node) => segment(1, 1, { node, valueAt: () => node })));
  await history.thread.gather(ask, [1]);
  expect((await query({})).map(({ node, points }) => [node, points])).toEqual(
    ids.map((id) => [`n${id}`, [[T0 + 1000, id]]]),
  );
  const [{ points }] = await query({ aggregate: "sum", step: "1h" });
  expect(points).toEqual([[T0, ids.reduce((sum, id) => sum + id)]]);
});
