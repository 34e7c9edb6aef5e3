import fc from "fast-check";
import { expect, test } from "vitest";
import { stepsOf } from "../../collector/pools/demand.ts";
import { newMember } from "../../collector/pools/member.ts";
import { rehearse } from "../../collector/pools/rehearsal.ts";
import { ToyScheduler } from "./toy-scheduler.ts";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
/** Demand changes at random until then, and is steady afterwards. */
const STEADY = 2 * HOUR;
const SETTLED = 6 * HOUR;
const END = 12 * HOUR;
const NAMES = ["n0", "n1", "n2", "n3", "n4", "n5", "n6", "n7"];

const minutes = (max) => fc.integer({ min: 0, max }).map((count) => count * MINUTE);
const sometimes = (arbitrary) => fc.oneof({ arbitrary: fc.constant(undefined), weight: 3 }, arbitrary);
const kind = fc.record({
  requests: fc.record({ cpu: fc.constantFrom(0.1, 0.3, 0.5, 0.9, 1.5, 3) }),
  nodes: sometimes(fc.subarray(NAMES).map((names) => new Set(names))),
  isApart: sometimes(fc.constant(true)),
  pin: sometimes(fc.constant({ code: "job", reason: "a job runs on it" })),
  counts: fc.array(fc.record({ at: minutes(STEADY / MINUTE), count: fc.nat(6) }), { minLength: 1, maxLength: 3 }),
});
const site = fc.record({
  sizes: fc.array(fc.record({ cores: fc.constantFrom(1, 2, 4, 8), bootTime: minutes(4) }), {
    minLength: 2,
    maxLength: 8,
  }),
  keepAwake: fc.nat(2),
  idleAfter: minutes(10),
  classSeats: fc.nat(2),
  managers: fc.array(fc.array(kind, { maxLength: 4 }), { minLength: 1, maxLength: 2 }),
});

function play({ sizes, keepAwake, idleAfter, classSeats, managers }) {
  const toys = managers.map(
    (kinds, manager) =>
      new ToyScheduler(
        kinds.flatMap(({ counts, isApart, ...demand }, index) => {
          const name = `work ${manager}.${index}`;
          return counts.map((change) => ({ ...demand, ...change, name, apart: isApart && name }));
        }),
      ),
  );
  const late = { evictions: 0, lost: [] };
  const watched = toys.map((toy) => {
    const advance = toy.advance.bind(toy);
    let before = 0;
    toy.advance = (now, nodes) => {
      if (now >= SETTLED) late.evictions += toy.evictions - before;
      before = toy.evictions;
      late.lost.push(...nodes.filter(({ name, state }) => state !== "on" && toy.on(name).length > 0));
      return advance(now, nodes);
    };
    return toy;
  });
  const outcome = rehearse({
    policy: { timetable: "week.csv", idleAfter, shortestSleep: 10 * MINUTE, keepAwake },
    members: sizes.map((settings, index) => newMember(NAMES[index], settings)),
    steps: stepsOf([{ start: HOUR, end: END, seats: classSeats }]),
    staggerMs: 0,
    from: 0,
    to: END,
    work: { pool: "lab", managers: watched },
  });
  return { ...outcome, ...late, toys };
}

test("steady demand switches no node and moves no work, and no class, floor or waiting work is left short", () => {
  fc.assert(
    fc.property(site, (given) => {
      const { runs, shortfalls, evictions, lost, toys } = play(given);
      expect(runs.filter(({ on, off = 0 }) => on >= SETTLED || off >= SETTLED)).toEqual([]);
      expect({ evictions, lost, shortfalls }).toEqual({ evictions: 0, lost: [], shortfalls: [] });

      for (const { off: time = END - 1 } of [...runs, {}]) {
        const awake = runs.filter(({ on, off = END }) => on <= time && off > time).length;
        expect(awake).toBeGreaterThanOrEqual(Math.max(given.keepAwake, time >= HOUR ? given.classSeats : 0));
      }
      for (const toy of toys) {
        expect(toy.waiting().filter((unit) => toy.nodes.some((node) => toy.fits(unit, node)))).toEqual([]);
      }
      const empty = runs.filter(({ node, off }) => off === undefined && toys.every((toy) => toy.on(node).length === 0));
      expect(empty.length).toBeLessThanOrEqual(Math.max(given.keepAwake, given.classSeats));
    }),
    { seed: 9, numRuns: 200 },
  );
});
