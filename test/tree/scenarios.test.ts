// One fault at a time, in virtual time, through the same simulation as the seeded runs.
import { describe, expect, test } from "vitest";
import { runChaos } from "./simulation/chaos.ts";
import {
  aggregator,
  allThrough,
  bestBesides,
  events,
  fleet,
  inState,
  member,
  pass,
  settled,
  spreadLoads,
  stall,
  statesOf,
  through,
  unplug,
} from "./simulation/stage.ts";

describe("one node", () => {
  test.each([5, 2000])("a dead member of %i is confirmed within 4 s", (size) => {
    settled([size]);
    const host = member();
    fleet.kill(host, "power");
    pass(4000);
    expect(statesOf(host)).toEqual(["suspect", "down"]);
    expect(inState("up")).toHaveLength(size - 1);
  });

  test("a guest whose clocks stood still while it was paused is up again within seconds", () => {
    settled([8]);
    const host = member();
    const [thaw, plugIn] = [stall(host), unplug(host)];
    pass(35_000);
    expect(inState("down")).toEqual([host]);
    // By its clock, the collector's pings are now out of date.
    Object.assign(host, { filtered: true, sleptMs: 35_000, wallShiftMs: host.wallShiftMs - 35_000 });
    plugIn();
    thaw();
    pass(5000);
    expect(inState("up")).toHaveLength(8);
  });

  test("a host without its agent is silent, and down once it goes too", () => {
    settled([5]);
    const host = member();
    fleet.kill(host);
    pass(100_000);
    host.powered = false;
    pass(70_000);
    expect(statesOf(host)).toEqual(["suspect", "silent", "down"]);
  });

  test("one that only its neighbours can reach is never down", () => {
    settled([5]);
    const host = member();
    const others = [0, aggregator().id];
    fleet.world.cuts.add((from, to) => (from === host.id && others.includes(to)) || (to === host.id && from === 0));
    fleet.world.cuts.add((from, to) => from === aggregator().id && to === host.id);
    pass(120_000);
    expect(statesOf(host)).toEqual(["suspect", "unknown"]);
  });

  test.each([
    ["stalls", stall],
    ["is unplugged", unplug],
  ])("one that %s for a moment stays with its aggregator", (_, begin) => {
    settled([5]);
    const host = member();
    const end = begin(host);
    pass(6000);
    end();
    pass(3000);
    expect(through(host)).toBe(aggregator().id);
  });

  test("the last readings of one that dies while the collector's disk is full are kept", () => {
    settled([5]).disk.full = true;
    const host = member();
    const { boot, times } = host.process;
    pass(30_000);
    fleet.kill(host);
    pass(30_000);
    fleet.disk.full = false;
    pass(10_000);
    expect([...fleet.disk.chunks.values()].some((chunk) => chunk.boot === boot && chunk.last >= times.length - 2)).toBe(
      true,
    );
  });

  test("one that came back while the collector was stalled is not judged by the probes from before", () => {
    settled([5]);
    const host = member();
    const replug = unplug(host);
    while (statesOf(host).length === 0) pass(10);
    pass(1000);
    const thaw = stall(fleet.hosts[0]);
    pass(2000);
    replug();
    pass(10_000);
    thaw();
    pass(5000);
    expect(statesOf(host)).toEqual(["suspect", "up"]);
  });

  test("the only node cannot be confirmed down", () => {
    settled([1]);
    fleet.kill(fleet.nodes[0], "power");
    pass(60_000);
    expect(statesOf(fleet.nodes[0])).toEqual(["suspect", "unknown"]);
  });

  test.each([
    ["poweroff", ["stopping", "off"]],
    ["reboot", ["stopping", "waking", "down"]],
  ])("a %s that was announced is no failure unless the node is overdue", (goodbye, states) => {
    settled([5]);
    const host = member();
    host.process.report({ goodbye });
    pass(200);
    fleet.kill(host, "power");
    pass(590_000);
    expect(statesOf(host)).toEqual(states.slice(0, 2));
    pass(40_000);
    expect(statesOf(host)).toEqual(states);
  });

  test("a stopped agent is reported after two minutes", () => {
    settled([5]);
    const host = member();
    fleet.kill(host, "stop");
    pass(115_000);
    expect(statesOf(host)).toEqual(["stopping"]);
    pass(20_000);
    expect(statesOf(host)).toEqual(["stopping", "silent"]);
  });

  test("of 100, exactly the one that died while the collector was stopped is reported", () => {
    settled([100]);
    const host = member();
    fleet.kill(fleet.hosts[0]);
    fleet.kill(host, "power");
    pass(60_000);
    fleet.launch(fleet.hosts[0]);
    pass(20_000);
    expect(events("state").filter(({ state }) => state !== "up")).toMatchObject([{ node: host.id, state: "down" }]);
    expect(inState("up")).toHaveLength(99);
    expect([...events("elected"), ...events("lostSight")]).toEqual([]);
  });
});

describe("an aggregator", () => {
  test.each([
    ["crashes", 1000, (host) => fleet.kill(host)],
    ["is stopped", 1000, (host) => fleet.kill(host, "stop")],
    ["loses power", 5000, (host) => fleet.kill(host, "power")],
  ])("that %s is replaced by the lowest forecast within %i ms", (_, limitMs, fail) => {
    settled([8], spreadLoads);
    const first = aggregator();
    fail(first);
    pass(limitMs);
    expect(aggregator()).toBe(bestBesides(first));
    expect(allThrough(aggregator())).toBe(true);
    pass(30_000);
    expect(
      events("state").filter(({ node, state }) => node !== first.id && !["up", "suspect"].includes(state)),
    ).toEqual([]);
    expect(events("elected")).toHaveLength(1);
    expect(events("lostSight")).toEqual([]);
  });

  test("is not followed by a node that is ineligible or dead", () => {
    settled([8], (each) => {
      spreadLoads(each);
      each.nodes[7].barred = "it is marked ineligible";
    });
    const [first, barred] = [aggregator(), fleet.nodes[7]];
    const dead = bestBesides(first, barred);
    fleet.kill(dead, "power");
    pass(5000);
    fleet.kill(first);
    pass(1000);
    expect(aggregator()).toBe(bestBesides(first, barred, dead));
    const leftOut = Object.fromEntries(events("elected")[0].candidates.map(({ node, leftOut }) => [node, leftOut]));
    expect(leftOut).toMatchObject({ [barred.id]: "it is marked ineligible", [dead.id]: "it is down" });
  });

  test("is followed by a node with an alarm only when no other is left", () => {
    settled([3], spreadLoads);
    const first = aggregator();
    const unwell = bestBesides(first);
    fleet.hosts[0].process.tree.setUnwell(unwell.id, true);
    fleet.kill(first);
    pass(5000);
    expect(aggregator()).toBe(bestBesides(first, unwell));
    fleet.kill(aggregator());
    pass(1000);
    expect(aggregator()).toBe(unwell);
  });

  test("that returns from a freeze is fenced out, and rejoins as a member", () => {
    settled([8]);
    const first = aggregator();
    first.held = [];
    pass(20_000);
    first.thaw();
    pass(5000);
    expect(first.process.serving).toBe(0);
    expect(through(first)).toBe(aggregator().id);
    expect(events("elected")).toHaveLength(1);
  });

  test.each([true, false])("is replaced while the collector is away, twice over (multicast: %s)", (multicast) => {
    settled([8], spreadLoads).world.multicast = multicast;
    pass(70_000);
    const first = aggregator();
    const [second, third] = [bestBesides(first), bestBesides(first, bestBesides(first))];
    fleet.kill(fleet.hosts[0]);
    pass(2000);
    for (const [failing, next] of [
      [first, second],
      [second, third],
    ]) {
      fleet.kill(failing, "power");
      pass(20_000);
      expect(next.process.members.size).toBe(fleet.nodes.filter(({ process }) => process).length - 1);
    }
    expect(events("served").map(({ node }) => node)).toEqual([second.id, third.id]);
    fleet.launch(fleet.hosts[0]);
    pass(30_000);
    expect(aggregator()).toBe(third);
    expect(fleet.unsettled()).toBeUndefined();
  });

  test("behind firewalls that drop every probe costs its members nothing", () => {
    settled([8], ({ nodes }) => nodes.forEach((host) => (host.filtered = true)));
    const first = aggregator();
    fleet.kill(first, "power");
    pass(40_000);
    expect(inState("down")).toEqual([first]);
    expect(events("state").filter(({ state }) => state === "down")).toHaveLength(1);
    expect(allThrough(aggregator())).toBe(true);
  });

  test("that is cut from the collector alone costs members behind such firewalls no verdict", () => {
    settled([40, 50], ({ world, domains }) => {
      world.multicast = false;
      for (const host of domains[0]) host.filtered = true;
    });
    const { id } = aggregator();
    fleet.world.cuts.add((from, to) => (from === id && to === 0) || (from === 0 && to === id));
    pass(80_000);
    const verdicts = events("state").filter(({ state }) => state === "down" || state === "silent");
    expect(verdicts.filter(({ node }) => node !== id)).toEqual([]);
    expect(fleet.nodes.filter((host) => host.id !== id && host.record.state !== "up")).toEqual([]);
  });

  test("stays through loss, a stalled collector, a stalled member, a deaf successor and the end of multicast", () => {
    settled([2000]).world.loss = 0.01;
    fleet.world.multicast = false;
    for (const host of [fleet.hosts[0], member()]) {
      host.held = [];
      pass(5000);
      host.thaw();
      pass(10_000);
    }
    const successor = fleet.disk.cells.get("d0#0").terms[1].node;
    fleet.world.cuts.add((from, to) => from === aggregator().id && to === successor);
    pass(60_000);
    expect([...events("elected"), ...events("served"), ...events("lostSight")]).toEqual([]);
    expect(events("state").filter(({ state }) => state === "down" || state === "unknown")).toEqual([]);
    expect(inState("up")).toHaveLength(2000);
  });
});

describe("a mass loss", () => {
  test("of the fleet, then of most of it, is one incident and nobody is down", () => {
    settled([50, 30, 20]);
    const heal = unplug(fleet.hosts[0]);
    pass(60_000);
    expect(inState("unknown")).toHaveLength(100);
    const healRest = unplug(...fleet.nodes.filter(({ id }) => id % 5 < 3));
    heal();
    pass(600_000);
    expect(inState("unknown")).toHaveLength(60);
    healRest();
    pass(60_000);
    expect(inState("up")).toHaveLength(100);
    expect([...events("lostSight"), ...events("regainedSight")]).toMatchObject([{ scope: "" }, { scope: "" }]);
    expect(events("state").filter(({ state }) => state === "down" || state === "silent")).toEqual([]);
  });

  test("of one domain is that domain's, and keeps its aggregator", () => {
    settled([50, 10]);
    const heal = unplug(...fleet.domains[0]);
    pass(30_000);
    fleet.kill(fleet.nodes.at(-1), "power");
    pass(30_000);
    expect(inState("unknown")).toEqual(fleet.domains[0]);
    expect(inState("down")).toEqual([fleet.nodes.at(-1)]);
    heal();
    pass(60_000);
    expect(events("lostSight")).toMatchObject([{ scope: "d0", vanished: 50, expected: 50 }]);
    expect(events("elected").filter(({ record }) => record.domain === "d0")).toEqual([]);
    expect(fleet.unsettled()).toBeUndefined();
  });

  test("outlasts a restart of the collector as the same incident", () => {
    settled([20, 20]);
    unplug(...fleet.domains[1]);
    pass(30_000);
    fleet.kill(fleet.hosts[0]);
    fleet.launch(fleet.hosts[0]);
    pass(60_000);
    expect([...events("lostSight"), ...events("regainedSight")]).toMatchObject([{ type: "lostSight", scope: "d1" }]);
    expect(inState("unknown")).toEqual(fleet.domains[1]);
  });

  test("leaves the nodes that do not come back to be judged one by one", () => {
    settled([20]);
    const heal = unplug(...fleet.nodes);
    const host = member();
    pass(30_000);
    fleet.kill(host, "power");
    heal();
    pass(60_000);
    expect(inState("down")).toEqual([host]);
    expect(fleet.disk.incidents.size).toBe(0);
  });
});

test("two hours of sleep leave a gap, and later frames keep their true time", () => {
  settled([5]);
  const host = member();
  const replug = unplug(host);
  host.held = [];
  pass(7_200_000);
  host.sleptMs += 7_200_000;
  replug();
  host.thaw();
  pass(60_000);
  expect(fleet.unsettled()).toBeUndefined();
  expect(fleet.audit(fleet.world.now - 30_000)).toBeGreaterThan(4 * 7200);
});

test("a seed replays exactly", () => {
  settled([1]);
  expect(runChaos(3)).toEqual(runChaos(3));
});
