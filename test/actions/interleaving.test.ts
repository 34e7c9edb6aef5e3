import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { isOpen } from "../../collector/actions/record.ts";
import { NODES, UnreliableWorld } from "./unreliable-world.ts";

const [restart, start, stop] = ["restart", "start", "stop"].map((type) => (service) => ({ type, service }));
const tidy = { type: "run", command: "tidy" };

const node = fc.integer({ min: 1, max: NODES });
const pick = fc.nat(7);
const action = fc.constantFrom(restart("web"), restart("db"), stop("web"), start("web"), tidy, { type: "reboot" });
const rule = fc.constantFrom(
  ["single", [restart("web")]],
  ["both", [restart("db"), restart("web")]],
  ["clean", [stop("web"), tidy, start("web")]],
);
const weighted = (weight, ...parts) => ({ weight, arbitrary: fc.tuple(fc.constant(parts[0]), ...parts.slice(1)) });
const event = fc.oneof(
  weighted(3, "ask", node, action),
  weighted(3, "fire", node, rule),
  weighted(1, "resolve", node, rule),
  weighted(1, "die", node, fc.constantFrom("web", "db")),
  weighted(8, "deliver", pick),
  weighted(2, "duplicate", pick),
  weighted(2, "lose", pick),
  weighted(4, "finish", pick, fc.boolean()),
  weighted(1, "cycle", pick),
  weighted(3, "flow"),
  weighted(3, "wait", fc.constantFrom(0.3, 1, 2, 11)),
  weighted(1, "crash", fc.constantFrom(0, 20_000)),
  weighted(2, "reconnect"),
  weighted(1, "disk", fc.boolean()),
);
const story = fc.array(event, { minLength: 10, maxLength: 80, size: "max" });

/** A try runs its steps in order. After a failure only a `start` follows, and it must if a `stop` has worked. */
function expectWholeTry(commands) {
  const [{ steps, action: first, worked: begunWell }] = commands;
  const actions = commands.map((each) => each.action);
  const upToFailure = commands.findIndex(({ worked }) => !worked) + 1 || steps.length;
  expect(actions.slice(0, upToFailure)).toEqual(steps.slice(0, upToFailure));
  expect(actions.slice(upToFailure).filter(({ type }) => type !== "start")).toEqual([]);
  const leftStopped = steps.length > 1 && first.type === "stop" && begunWell && actions.at(-1).type !== "start";
  expect(leftStopped).toBe(false);
}

test.each([
  ["a service's budget", { service: "web" }],
  ["a budget of nodes", {}],
])(
  "no interleaving of requests, failures, lost messages and crashes breaks %s or runs an action twice",
  async (_, budget) => {
    onTestFinished(() => void vi.useRealTimers());
    const seen = { restart: 0, start: 0, stop: 0, run: 0, reboot: 0 };
    const property = fc.asyncProperty(fc.constantFrom(1, 2), story, async (maxUnavailable, events) => {
      const world = new UnreliableWorld({ ...budget, maxUnavailable });
      for (const [name, ...values] of events) {
        await world[name](...values);
        await world.wait(0);
      }
      await world.heal();
      const log = world.rig.actions.recent(1000);
      world.rig.end();
      vi.clearAllTimers();

      const { faults, accepted, begun } = world;
      expect(faults).toEqual([]);
      expect(log.filter(isOpen)).toEqual([]);
      expect(log.map(({ id }) => id)).toEqual(expect.arrayContaining(accepted));
      // Exactly what ran has succeeded or failed, and it ran once.
      const carriedOut = log.filter((entry) => entry.action !== "notify" && entry.outcome !== "refused");
      expect(begun.map(({ entry }) => entry).sort(byNumber)).toEqual(carriedOut.map(({ id }) => id).sort(byNumber));
      const succeeded = new Set(log.filter(({ outcome }) => outcome === "succeeded").map(({ id }) => id));
      expect(begun.filter(({ entry, worked }) => succeeded.has(entry) && !worked)).toEqual([]);
      for (const attempt of new Set(begun.map((each) => each.attempt))) {
        expectWholeTry(begun.filter((each) => each.attempt === attempt));
      }
      for (const command of begun) seen[command.action.type]++;
    });
    await fc.assert(property, { seed: 20_270_301, numRuns: 200 });
    for (const count of Object.values(seen)) expect(count).toBeGreaterThan(50);
  },
);

function byNumber(a, b) {
  return a - b;
}
