import { expect, test } from "vitest";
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
