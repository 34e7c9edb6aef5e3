// How many members call the collector themselves when it returns, in virtual time.
import { expect, test } from "vitest";
import { aggregator, allThrough, fleet, pass, settled, stall } from "./simulation/stage.ts";

// Its pings reach the last of a large fleet only after seconds.
const asPatienceEnds = [14_000, 15_500, 17_000, 22_000, 30_000, 50_000].map((outageMs) => [outageMs, false]);

test.each([...asPatienceEnds, [180_000, true]])(
  "after %i ms (pings arrive: %s), members wait a moment for their aggregator and few come direct",
  (outageMs, pingsArrive) => {
    settled([400]);
    const [collector] = fleet.hosts;
    fleet.kill(collector);
    pass(outageMs);
    fleet.launch(collector);
    let connections = 0;
    const accept = collector.process.accept.bind(collector.process);
    collector.process.accept = (...parts) => (connections++, accept(...parts));
    for (const host of fleet.nodes) host.filtered = !pingsArrive && host !== aggregator();
    const thaw = stall(aggregator());
    pass(900);
    thaw();
    pass(4000);
    expect(allThrough(aggregator())).toBe(true);
    expect(connections).toBeGreaterThan(0);
    expect(connections).toBeLessThan(40);
  },
);
