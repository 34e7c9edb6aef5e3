import { EventEmitter } from "node:events";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { wishJson } from "../../collector/placement/json.ts";
import { latencyMeter } from "../../collector/placement/latency.ts";
import { Placer } from "../../collector/placement/placer.ts";
import { Reservations } from "../../collector/placement/reservations.ts";
import { LEASE_SECONDS, Runs } from "../../collector/placement/runs.ts";
import { fleetNode, openCore, scratch } from "../support/core.ts";
import { LoopbackFleet } from "../support/daemons.ts";

/** Node N has the address N. `between` gives what one reports of another. */
function rig(size, { between = (_from, _to) => 0.1, loadOf = (_node) => 0, path = ":memory:" } = {}) {
  const core = openCore(path);
  for (let id = 1; id <= size; id++) core.fleet.add(fleetNode(id, { addresses: [`${id}`], domain: `d${id >> 7}` }));
  const [cordoned, pool, working] = [new Set(), new Map(), new Map()];
  const counted = { pairs: 0 };
  const notes = Object.assign(new EventEmitter(), {
    tell(node, topic, { id, addresses }) {
      if (between(node, node) === undefined) return false;
      counted.pairs += addresses.length;
      return notes.emit("note", node, topic, { id, ms: addresses.map((to) => between(node, Number(to))) });
    },
  });
  const runs = new Runs(core);
  const reservations = new Reservations(core.fleet, runs, ["lab"]);
  reservations.connect({
    lookAgain: () => setImmediate(() => void reservations.survey()),
    nodes: () => [...pool.values()],
  });
  const cordons = { wishOf: (id) => (cordoned.has(id) ? { state: "cordoned" } : undefined) };
  const others = [{ survey: async () => ({ nodes: working }) }];
  const sources = { core, runs, reservations, cordons, power: { status: () => ({}) }, others };
  const placer = new Placer(sources, { measure: latencyMeter(notes), loadOf });
  onTestFinished(() => placer.close());
  const begin = (wish) => {
    const run = runs.begin("solver", wishJson.parse(wish), "ana");
    return { run, served: placer.serve(run) };
  };
  const sleep = (id) => {
    core.fleet.get(id).state = "off";
    pool.set(id, { name: `n${id}`, state: "asleep", capacity: { cpu: 8 }, others: {}, bootMs: 60_000 });
  };
  const place = (wish) => placer.place(wishJson.parse(wish));
  return { core, runs, reservations, cordoned, pool, working, counted, begin, sleep, place };
}

test("load breaks a tie, which noise does not, and a host without a forecast comes last", async () => {
  const between = (a, b) => (a === 1 || b === 1 ? 5 : 0.1 + (a + b) / 100);
  const { place } = rig(5, { between, loadOf: ({ id }) => [0, undefined, 0.9, 0.2, 0.3][id - 1] });
  expect(await place({ hosts: 2 })).toMatchObject({ hosts: ["n4", "n5"], worstLatencyMs: 0.19, exact: true });
});

test("a pair has no edge unless both reached the other", async () => {
  const { place } = rig(3, { between: (from, to) => (from === 1 && to === 2 ? null : from + to) });
  expect(await place({ hosts: 2 })).toMatchObject({ hosts: ["n1", "n3"], worstLatencyMs: 4 });
  await expect(place({ hosts: 3 })).rejects.toThrow("no 3 of the 3 hosts can all reach one another");
});

test("a host that does not answer is never assumed to be near, and the result is then not exact", async () => {
  const { place } = rig(3, { between: (from) => (from === 1 ? undefined : 1) });
  expect(await place({ hosts: 2 })).toMatchObject({ hosts: ["n2", "n3"], exact: false, measured: 2 });
  await expect(place({ hosts: 3 })).rejects.toThrow("No measurements came from n1");
});

test("only healthy and free hosts are placed, and a refusal says what is wrong with the others", async () => {
  const { core, cordoned, working, sleep, begin, place } = rig(8);
  await begin({ hosts: 1, nodes: "n1" }).served;
  core.fleet.get(2).state = "down";
  core.alerts.raise({ key: "a", rule: "hot", level: "alarm", node: 3, message: "" });
  core.alerts.raise({ key: "b", rule: "warm", level: "warn", node: 8, message: "" });
  cordoned.add(4);
  working.set("n5", { work: [{ name: "job 1" }] });
  core.fleet.get(6).approved = false;
  sleep(7);
  expect((await place({ hosts: 1 })).hosts).toEqual(["n8"]);
  await expect(place({ hosts: 2 })).rejects.toThrow(
    "1 of 2. Left out: 1 reserved (n1), 1 down (n2), 1 with an alarm (n3), 1 cordoned (n4), " +
      "1 busy with other work (n5), 1 not approved (n6), 1 asleep (n7)",
  );
});

test("10,000 nodes measure no more pairs than 64 do, and the answer is not called exact", async () => {
  const { place, counted } = rig(10_000, { between: (a, b) => (a >> 7 === b >> 7 ? 0.1 : 2) });
  expect(await place({ hosts: 24 })).toMatchObject({ worstLatencyMs: 0.1, exact: false, free: 10_000, measured: 64 });
  expect(counted.pairs).toBe(64 * 63);
});

test("runs that begin together get different hosts", async () => {
  const { begin } = rig(5);
  const all = [begin({ hosts: 2 }), begin({ hosts: 2 }), begin({ hosts: 2 })];
  await Promise.all(all.map(({ served }) => served));
  expect(all.map(({ run }) => `${run.state} ${run.reserved.join()}`)).toEqual([
    "testing n1,n2",
    "testing n3,n4",
    "failed ",
  ]);
});

test("a run wakes what it lacks, and another host for one that fails to wake", async () => {
  const { core, pool, sleep, begin, reservations } = rig(4);
  [2, 3, 4].forEach(sleep);
  const { run, served } = begin({ hosts: 2 });
  await expect.poll(() => [run.state, run.reserved]).toEqual(["waking", ["n1", "n2"]]);
  expect((await reservations.survey()).nodes.get("n2")).toMatchObject({
    wants: { power: "on" },
    work: [{ requests: { cpu: 8 }, pin: { code: "reservation" } }],
  });
  pool.get(2).state = "unusable";
  await expect.poll(() => run.reserved).toEqual(["n1", "n3"]);
  core.fleet.get(3).state = "up";
  await served;
  expect(run).toMatchObject({ state: "testing", placement: { hosts: ["n1", "n3"] } });
});

test("a lease outlasts a restart, ends when reports stop, and is taken up again if they resume", async () => {
  const path = join(scratch(), "db");
  const first = rig(4, { path });
  const { run, served } = first.begin({ hosts: 2, candidates: 3 });
  await served;
  expect(run.reserved.length).toBeGreaterThan(2);
  const report = { state: "running", chosen: 0 };
  first.runs.report(run.id, report, "ana");

  const { runs, core } = rig(4, { path });
  const held = () => [...runs.holders().keys()];
  const wait = (seconds) => Array.from({ length: seconds }, () => runs.tick());
  wait(LEASE_SECONDS - 1);
  expect(held()).toEqual(["n1", "n2"]);
  expect(() => runs.report(run.id, {}, "bo")).toThrow("only they can report");
  expect(() => runs.report(run.id, { chosen: 9 }, "ana")).toThrow("no such candidate");
  runs.report(run.id, report, "ana");
  wait(LEASE_SECONDS - 1);
  expect(held()).toEqual(["n1", "n2"]);
  wait(1);
  expect([held(), runs.list(1)[0].state]).toEqual([[], "lost"]);
  runs.report(run.id, report, "ana");
  expect(held()).toEqual(["n1", "n2"]);
  runs.report(run.id, { state: "succeeded" }, "ana");
  expect([held(), runs.report(run.id, report, "ana").state]).toEqual([[], "succeeded"]);
  expect(core.events.list({ kind: "run", limit: 1 })[0].message).toBe("Run 1, of solver, succeeded");
});

test("real agents measure one another, and a reserved host keeps a drain waiting", async () => {
  const fleet = await LoopbackFleet.start({ rules: {} });
  onTestFinished(() => fleet.end());
  const [a, b] = await fleet.join(["a", "b"], { config: { probes: ["load"] } });
  const placed = () => fleet.cli("place", "--hosts", "2");
  await expect
    .poll(placed)
    .toMatchObject({ hosts: ["a", "b"], exact: true, addresses: { a: a.address, b: b.address } });

  const { id } = await fleet.api("/runs", { body: { program: "solver", wish: { hosts: 1, nodes: "a" } } });
  const report = (body) => fleet.api(`/runs/${id}`, { method: "PUT", body });
  await expect.poll(() => report({})).toMatchObject({ state: "testing", reserved: ["a"] });
  await fleet.cli("drain", "a", "--no-wait");
  const drain = async () => (await fleet.api("/actions")).find(({ action }) => action === "drain");
  await expect.poll(() => report({}).then(drain)).toMatchObject({ reason: expect.stringContaining("has reserved it") });
  await report({ state: "cancelled" });
  await expect.poll(drain).toMatchObject({ outcome: "succeeded" });
  await expect(placed()).rejects.toThrow("1 cordoned (a)");
});
