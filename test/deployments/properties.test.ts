import fc from "fast-check";
import { expect, test } from "vitest";
import { Rig } from "./rig.ts";

const node = fc.constantFrom("n1", "n2", "n3", "n4");
const event = fc.oneof(
  fc.tuple(fc.constant("state"), node, fc.constantFrom("up", "up", "down", "unknown", "off")),
  fc.tuple(fc.constant("drain"), node, fc.boolean()),
  fc.tuple(fc.constant("sicken"), node, fc.constantFrom("failed", "unready")),
  fc.tuple(fc.constant("demand"), fc.integer({ min: 0, max: 5000 })),
  fc.tuple(fc.constant("restart")),
  fc.tuple(fc.constant("balancer"), fc.boolean()),
  fc.tuple(fc.constant("pause"), fc.boolean()),
);
const settings = fc.record({
  budget: fc.constantFrom(
    { maxUnavailable: 0 },
    { maxUnavailable: 1 },
    { maxUnavailable: "30%" },
    { minAvailable: 2 },
    { minAvailable: "67%" },
  ),
  surge: fc.constantFrom(1, "50%"),
  ports: fc.constantFrom("81-82", "81-84"),
});

/** Worked out apart from the planner's own. */
function keptBy({ minAvailable, maxUnavailable }, wanted) {
  const count = (amount) => (typeof amount === "number" ? amount : Math.ceil((Number.parseInt(amount) * wanted) / 100));
  return minAvailable === undefined ? wanted - count(maxUnavailable) : count(minAvailable);
}

function play(rig, [kind, what, how]) {
  if (kind === "state") rig.set(what, how);
  if (kind === "drain") rig.drain(what, how);
  if (kind === "demand") rig.demand(what / 1000);
  if (kind === "restart") rig.planner.restart(rig.get(), "ana", rig.now);
  if (kind === "balancer") rig.balancer.fault = what ? "it is stuck" : undefined;
  if (kind === "pause") rig.hold = () => (what ? "paused" : undefined);
  const victim = kind === "sicken" && [...rig.agents.get(what).values()].find(({ phase }) => phase === "ready");
  if (victim) victim.phase = how;
}

function checkedStep(rig, budget) {
  const [before, logged] = [rig.available(), rig.log.length];
  const listed = rig.balancer.endpoints.map(({ node, port }) => `${node} a@${port}.service`);
  const faults = [];
  rig.step(() => {
    const [after, keep] = [rig.available(), keptBy(budget, rig.get().memory.wanted)];
    if (after < before && after < keep) faults.push(`${after} are left, but the budget keeps ${keep}`);
  });
  for (const { verb, node, unit, was } of rig.log.slice(logged)) {
    const isListed = listed.includes(`${node} ${unit}`);
    if (verb === "stop" && was !== "failed" && isListed) faults.push(`${unit} on ${node} was stopped while listed`);
    if (rig.agents.get(node).size > 3) faults.push(`${node} has more than fit`);
  }
  if (faults.length > 0) throw new Error(faults.join());
}

test("whatever happens, no budget breaks and no listed replica is stopped; then steady demand settles for good", () => {
  const story = fc.array(fc.tuple(event, fc.integer({ min: 1, max: 6 })), { minLength: 10, maxLength: 30 });
  const property = fc.property(settings, story, fc.integer({ min: 0, max: 3400 }), (own, events, millicores) => {
    const scale = { min: 2, max: 7, targetCpuPercent: 50, hold: "20s" };
    const a = { ...own, scale, requests: { cpu: 1 }, linger: "1s", ready: { within: "10s" } };
    const rig = new Rig({ a }, { nodes: "n[1-4]", capacity: { cpu: 3 } });
    rig.follow("a");
    for (const [happening, seconds] of events) {
      play(rig, happening);
      for (let second = 0; second < seconds; second++) checkedStep(rig, own.budget);
    }

    for (const name of ["n1", "n2", "n3", "n4"])
      [
        ["state", name, "up"],
        ["drain", name, false],
      ].forEach((each) => play(rig, each));
    [
      ["balancer", false],
      ["pause", false],
    ].forEach((each) => play(rig, each));
    const steadily = (seconds) => {
      for (let second = 0; second < seconds; second++) {
        if (second % 5 === 0) rig.demand(millicores / 1000);
        checkedStep(rig, own.budget);
      }
    };
    const first = rig.decisions.length + rig.planner.effects.decisions.length;
    steadily(150);
    const moves = rig.decisions.slice(first).filter(({ kind }) => kind === "scale");
    expect(new Set(moves.map(({ from, to }) => Math.sign(to - from))).size).toBeLessThanOrEqual(1);
    const settled = [rig.log.length, rig.decisions.length];
    steadily(50);
    expect([rig.log.length, rig.decisions.length]).toEqual(settled);
    expect(rig.get().tally).toMatchObject({ available: rig.get().memory.wanted, outdated: 0, waits: [] });
  });
  fc.assert(property, { seed: 9, numRuns: 200 });
});
