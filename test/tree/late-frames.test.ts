import { expect, test } from "vitest";
import { Timeline } from "../../collector/ingest/timeline.ts";
import { Tree } from "../../collector/tree/tree.ts";
import { COLLECTOR } from "../../shared/wire/protocol.ts";

test.each([
  [0, ["up"]],
  [10_000, ["up"]],
  [60_000, []],
])("a frame of a node that is down, and %i ms on its way, gives the states %j", (lagMs, states) => {
  const tree = new Tree({ records: [], incidents: [] });
  tree.enlist({ node: 1, domain: "lab", cell: "lab", state: "down", approved: true });
  tree.heard(1, COLLECTOR, 0, false, lagMs);
  expect(tree.takeEffects().flatMap(({ type, state }) => (type === "state" ? [state] : []))).toEqual(states);
});

/** Frames a second apart, each of which arrives as given. Says which is the first to put the clocks in doubt. */
function firstInDoubt(arrival) {
  const timeline = new Timeline({ runs: [] }, 1, 0, 0);
  for (let second = 1; second <= 60; second++) {
    timeline.observe({ time: 1000 * second, wall: 0 }, arrival(1000 * second));
    if (timeline.isDoubtful) return second;
  }
}

test.each([
  ["on time", (time) => time + 20, undefined],
  ["in one burst after 25 s, and then on time", (time) => Math.max(time, 25_000 + time / 1000), undefined],
  ["each 5 s late", (time) => time + 5000, 31],
  ["each 35 s late", (time) => time + 35_000, 3],
])("whether frames that come %s put the clocks in doubt", (_, arrival, expected) => {
  expect(firstInDoubt(arrival)).toBe(expected);
});
