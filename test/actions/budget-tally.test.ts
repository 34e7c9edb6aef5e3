import { expect, test } from "vitest";
import { Budgets } from "../../collector/actions/budgets.ts";
import { fleetNode } from "../support/core.ts";

test("tries that end within one turn are counted as they ended, without counting the whole fleet again", () => {
  const nodes = [1, 2, 3, 4].map((id) => fleetNode(id));
  const [cordoned, actions] = [new Set(), [{ type: "cordon" }]];
  let counts = 0;
  const world = { node: (id) => nodes[id - 1], nodes: () => (counts++, nodes) };
  const cordons = { on: (id) => (cordoned.has(id) ? [{}] : []) };
  const budgets = new Budgets({ all: { select: {}, minAvailable: 2 } }, world, cordons);
  const goes = (node, succeeds) => {
    if (budgets.objection(node, actions)) return false;
    const claim = { node: node.id, actions };
    budgets.claim(claim);
    if (succeeds) cordoned.add(node.id);
    budgets.release(claim);
    return true;
  };
  // The first fails, and so gives its room back.
  expect(nodes.map((node) => goes(node, node.id > 1))).toEqual([true, true, true, false]);
  expect(counts).toBe(1);
});
