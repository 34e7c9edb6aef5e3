// A collector with less CPU than its fleet needs, in virtual time.
import { expect, test } from "vitest";
import { Route } from "../../agent/uplink/route.ts";
import { Inbox } from "../../collector/ingest/inbox.ts";
import { OverloadAlarm } from "../../collector/tree/overload-alarm.ts";
import { SimulatedFleet } from "./simulation/fleet.ts";

const DOMAINS = Array(12).fill(25);
/** Frames a tick. */
const NEED = 30;

function watched() {
  const fleet = new SimulatedFleet(11, DOMAINS);
  fleet.start().world.runUntil(30_000);
  expect(fleet.unsettled()).toBeUndefined();
  fleet.events.length = 0;
  const pass = (ms) => fleet.world.runUntil(fleet.world.now + ms);
  const dials = [];
  const limit = (capacity) => {
    const collector = fleet.hosts[0].process;
    const accept = Object.getPrototypeOf(collector).accept.bind(collector);
    Object.assign(collector, { capacity, left: 0, accept: (node, socket) => (dials.push(node), accept(node, socket)) });
    return collector;
  };
  const verdicts = () => fleet.events.filter(({ type, state }) => type === "elected" || /down|silent/.test(state));
  return { fleet, pass, dials, limit, verdicts };
}

test.each([0.9, 0.5, 0.1])(
  "on %d of the CPU that it needs, it pushes back, judges nobody and loses nothing",
  (share) => {
    const { fleet, pass, dials, limit, verdicts } = watched();
    const collector = limit(share * NEED);
    for (let second = 0; second < 180; second++) {
      pass(1000);
      expect(fleet.world.now - (collector.inbox.first?.arrivedAt ?? Infinity)).toBeLessThan(16_000);
    }
    expect(fleet.nodes.some(({ spool }) => spool.segments.size > 0)).toBe(true);
    limit(3 * NEED);
    pass(90_000);
    expect(fleet.unsettled()).toBeUndefined();
    expect(fleet.audit(fleet.world.now - 30_000)).toBeGreaterThan(300 * 250);
    expect([dials, verdicts(), fleet.faults]).toEqual([[], [], []]);
  },
);

test("a node that died during an overload is confirmed after it", () => {
  const { fleet, pass, limit } = watched();
  const host = fleet.nodes.findLast(({ process }) => !process.serving);
  limit(NEED / 2);
  pass(20_000);
  fleet.kill(host, "power");
  pass(20_000);
  limit(10 * NEED);
  pass(45_000);
  expect(fleet.nodes.filter(({ record }) => record.state !== "up")).toEqual([host]);
  expect(host.record.state).toBe("down");
});

test("after a restart it lets the fleet in as fast as it can, through the aggregators", () => {
  const { fleet, pass, dials, limit, verdicts } = watched();
  fleet.kill(fleet.hosts[0]);
  pass(300_000);
  fleet.launch(fleet.hosts[0]);
  limit(2 * NEED);
  pass(120_000);
  expect(fleet.unsettled()).toBeUndefined();
  expect(dials.length).toBeLessThan(2.5 * DOMAINS.length);
  expect([verdicts(), fleet.faults]).toEqual([[], []]);
});

test("one stall is no overload", () => {
  const inbox = new Inbox();
  inbox.add("hello", 0);
  expect([inbox.admits(20_000), inbox.keeps(0, 20_000), inbox.isBusy(20_000)]).toEqual([true, true, false]);
});

test("an aggregator that says for ever that the collector is busy is left after some minutes", () => {
  const route = new Route(2, () => 0.5);
  const beat = { everyMs: 3000, upstream: true, busy: true };
  route.appointed(0, { cell: "a", serial: 1, holders: [{ node: 1, epoch: 1, addresses: [] }] });
  route.opened(0, 1, beat);
  let now = 0;
  while (now < 3_600_000 && !route.tick((now += 1000)).some(({ type }) => type === "hangUp")) route.beat(now, beat);
  expect(Math.floor(now / 60_000)).toBe(5);
});

test("the alarm fires after a minute, and outlasts short breaks", () => {
  let firing = false;
  const alarm = new OverloadAlarm({ raise: () => (firing = true), end: () => (firing = false) });
  const after = ([busy, second]) => (alarm.note(busy, 1000 * second), firing);
  const story = [
    [true, 0],
    [true, 59],
    [false, 60],
    [true, 61],
    [true, 122],
    [false, 140],
    [true, 141],
    [false, 172],
  ];
  expect(story.map(after)).toEqual([false, false, false, false, true, true, true, false]);
});

test.each([
  [50, 1, true],
  [10, 20, false],
])("busy for %i s and calm for %i s by turns, the alarm fires: %s", (busySeconds, calmSeconds, fires) => {
  let fired = false;
  const alarm = new OverloadAlarm({ raise: () => (fired = true), end() {} });
  for (let at = 0; at < 600; at++) alarm.note(at % (busySeconds + calmSeconds) < busySeconds, 1000 * at);
  expect(fired).toBe(fires);
});
