import { expect, test } from "vitest";
import { Route } from "../../agent/uplink/route.ts";
import { COLLECTOR } from "../../shared/wire/protocol.ts";

const [AGGREGATOR, SUCCESSOR, MEMBER] = [1, 2, 3];
const beat = (upstream) => ({ everyMs: 1000, upstream, busy: false });

function untilCall(route, now) {
  const calls = ({ type, target }) => type === "dial" && target === COLLECTOR;
  while (now < 600_000 && !route.tick((now += 1000)).some(calls)) route.beat(now, beat(false));
  return now;
}

/** Follows an aggregator that has no collector, until it calls the collector itself. */
function losePatience(self, draw) {
  const route = new Route(self, () => draw);
  const holders = [AGGREGATOR, SUCCESSOR].map((node) => ({ node, epoch: node, addresses: [] }));
  route.appointed(0, { cell: "lab", serial: 1, holders });
  route.opened(0, AGGREGATOR, beat(false));
  return { route, now: untilCall(route, 0) };
}

test.each([
  ["a successor", SUCCESSOR, 0.99, 16_000],
  ["the first member", MEMBER, 0, 16_000],
  ["the last member", MEMBER, 0.99, 45_000],
])("behind an aggregator without a collector, %s calls it in its own time", (_, self, draw, expectedMs) => {
  expect(losePatience(self, draw).now).toBe(expectedMs);
});

test("a member gives up its call once the aggregator has the collector again, and can call later", () => {
  const { route, now } = losePatience(MEMBER, 0);
  expect(route.beat(now, beat(true))).toMatchObject([
    { type: "greet", target: AGGREGATOR },
    { type: "hangUp", target: COLLECTOR },
  ]);
  route.failed(now, AGGREGATOR);
  expect(route.tick(now + 1000)).toContainEqual({ type: "dial", target: COLLECTOR, addresses: [] });
});

test("failed calls in one outage do not delay a member's call in the next", () => {
  const { route, now } = losePatience(MEMBER, 0);
  for (let calls = 0; calls < 5; calls++) route.failed(now, COLLECTOR);
  route.beat(now, beat(true));
  route.ordered();
  route.beat(now, beat(false));
  expect(untilCall(route, now) - now).toBe(16_000);
});
