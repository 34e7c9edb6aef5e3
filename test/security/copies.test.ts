import { expect, test } from "vitest";
import { TICK_MS } from "../../collector/tree/liveness.ts";
import { Tree } from "../../collector/tree/tree.ts";
import { COLLECTOR } from "../../shared/wire/protocol.ts";
import { cpu, leaf, rule, startRig } from "../rules/rig.ts";

// Any member can enrol copies of itself, which are not approved.

/** Nodes 1 to 3 are approved and 4 to 9 are copies. Those that are `gone` fall silent, and no probe finds them. */
function effectsWhen(gone) {
  const tree = new Tree({ records: [], incidents: [] });
  const nodes = [1, 2, 3, 4, 5, 6, 7, 8, 9];
  for (const node of nodes) tree.enlist({ node, domain: "lab", cell: "lab", state: "unknown", approved: node <= 3 });
  const effects = [];
  for (let now = 0; now < 60_000; now += TICK_MS) {
    for (const node of nodes) if (now < 20_000 || !gone.includes(node)) tree.heard(node, COLLECTOR, 0, false);
    tree.tick(now);
    for (const effect of tree.takeEffects()) {
      effects.push(effect);
      if (effect.type !== "inquire") continue;
      for (const by of [COLLECTOR, effect.witness]) tree.probed(effect.node, effect.round, by, "none");
    }
  }
  return effects;
}

test("copies that vanish together hide no dead node, and hold no repair", () => {
  const effects = effectsWhen([3, 4, 5, 6, 7, 8, 9]);
  expect(effects.filter(({ type }) => type === "lostSight")).toEqual([]);
  expect(effects.findLast(({ type, node }) => type === "state" && node === 3).state).toBe("down");
});

test("copies are never asked whether another node is alive", () => {
  const witnesses = effectsWhen([3]).flatMap(({ witness }) => witness ?? []);
  expect(new Set(witnesses)).toEqual(new Set([1, 2]));
});

test("copies do not count in a group's facts", async () => {
  const nodes = [{}, { approved: false }, { approved: false }];
  const busy = rule(leaf("fleet.count", "greaterThan", 0, { where: leaf("cpu.busyPercent", "greaterThan", 50) }));
  const rig = await startRig({ "r.json": busy }, nodes);
  await rig.hold(3, cpu(1), cpu(99), cpu(99));
  expect(rig.heard).toEqual([]);
  await rig.hold(3, cpu(99), cpu(99), cpu(99));
  expect(rig.alerts()).toMatchObject([{ state: "firing", evidence: [{ value: 1 }] }]);
});
