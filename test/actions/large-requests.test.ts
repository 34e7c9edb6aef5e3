import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { JOBS_PER_TURN } from "../../collector/actions/driver.ts";
import { rig, upTo } from "./rig.ts";

const NODES = 6 * JOBS_PER_TURN;
const ALL = `n[1-${NODES}]`;
const cordonedIn = (r) => upTo(NODES).filter((id) => r.actions.cordons.wishOf(id)).length;

/** Asks for a cordon of all, and returns as soon as the gate has begun on it. */
async function midway(setup) {
  const r = rig({ nodes: NODES, ...setup });
  const asking = r.ask(ALL, { type: "cordon", reason: "works" });
  while (cordonedIn(r) === 0) await nextTurn();
  return { r, asking };
}

test("a large request is decided over several turns, and answered in order once all of it is on disk", async () => {
  const { r, asking } = await midway();
  expect([cordonedIn(r) < NODES, r.actions.cordons.isMidway()]).toEqual([true, true]);
  const answer = await asking;
  expect(answer.map(({ node, outcome }) => `${node} ${outcome}`)).toEqual(upTo(NODES).map((id) => `n${id} succeeded`));
  expect(r.actions.cordons.isMidway()).toBe(false);
  r.crash();
  expect(cordonedIn(r)).toBe(NODES);
  expect(r.core.database.all("SELECT key FROM gate_state WHERE key LIKE 'undecided %'")).toEqual([]);
});

test("pools are told to wait for all of a large approval too", async () => {
  const r = rig({ nodes: NODES });
  for (const id of upTo(NODES)) r.fire(id, { level: "advise", steps: [{ type: "cordon" }] });
  await r.pass(0.1);
  const approving = r.call("/actions/approve", { ids: upTo(NODES).map(String) });
  while (cordonedIn(r) === 0) await nextTurn();
  expect([cordonedIn(r) < NODES, r.actions.cordons.isMidway()]).toEqual([true, true]);
  await approving;
  expect([cordonedIn(r), r.actions.cordons.isMidway()]).toEqual([NODES, false]);
});

test("a crash midway leaves nothing of it undone, and nothing is done twice", async () => {
  const { r } = await midway();
  r.core.database.flush();
  r.crash(5000);
  expect(cordonedIn(r)).toBeLessThan(NODES);
  r.setState(upTo(NODES), "up");
  await r.pass(1);
  const log = r.actions.recent(100_000);
  expect(log.map(({ id, node, outcome }) => [id, node, outcome])).toEqual(
    upTo(NODES).map((id) => [String(id), `n${id}`, "succeeded"]),
  );
  expect(log.at(-1)).toMatchObject({ by: "ana", time: log[0].time });
  expect([r.actions.cordons.wishOf(NODES).reason, r.actions.cordons.isMidway()]).toEqual([
    "cordoned by ana: works",
    false,
  ]);
});

test("after a crash midway, the rest waits for its nodes to be heard again", async () => {
  const r = rig({ nodes: NODES, gate: { concurrency: 10 } });
  r.answer = () => undefined;
  void r.ask(ALL);
  while (r.sent.length === 0) await nextTurn();
  r.crash();
  await r.pass(1);
  expect(r.log().at(-1)).toBe(`n${NODES} restart pending not-up`);
  r.setState(upTo(NODES), "up");
  await r.pass(1);
  expect(r.log().filter((line) => line.includes(" restart pending "))).toHaveLength(NODES);
});

test("what was rejected before its turn stays rejected after a crash", async () => {
  const { r } = await midway();
  void r.call("/actions/reject", { ids: [String(NODES)] });
  while (!r.log().includes(`n${NODES} cordon refused rejected`)) await nextTurn();
  expect(r.actions.cordons.isMidway()).toBe(true);
  r.crash();
  r.setState(upTo(NODES), "up");
  await r.pass(1);
  expect([cordonedIn(r), r.actions.cordons.isMidway()]).toEqual([NODES - 1, false]);
});

test.each([
  [false, "pending"],
  [true, "proposed"],
])(
  "a reboot that is asked for midway (as a preview: %s) meets the budget as all of the cordon leaves it",
  async (dryRun, outcome) => {
    const r = rig({ nodes: NODES, gate: { budgets: { all: { maxUnavailable: NODES - 1 } } } });
    const asking = r.ask(`n[2-${NODES}]`, { type: "cordon" });
    while (cordonedIn(r) === 0) await nextTurn();
    expect(await r.ask("n1", { type: "reboot" }, { dryRun })).toMatchObject([{ outcome, code: "budget" }]);
    await asking;
    expect([cordonedIn(r), r.sent]).toEqual([NODES - 1, []]);
  },
);

test("the gate goes on by itself with more alerts than fit into a turn", async () => {
  const r = rig({ nodes: NODES });
  for (const id of upTo(NODES)) r.fire(id, { level: "advise" });
  await Promise.resolve();
  expect(r.log()).toHaveLength(JOBS_PER_TURN);
  await r.pass(0.1);
  expect(r.log()).toHaveLength(NODES);
});

test("entries are found in order and once each, however many ids are given", async () => {
  const { r, asking } = await midway();
  const ids = (await asking).map(({ id }) => id);
  const found = await r.call("/actions/find", { ids: [...ids.toReversed(), ids.at(-1)] });
  expect(found.map(({ id }) => id)).toEqual(ids);
});
