import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { collectorConfigSchema } from "../../collector/config.ts";
import { simulate } from "../../collector/pools/simulation.ts";
import { scratch } from "../support/core.ts";
import { wakeherd } from "../support/daemons.ts";

const MINUTE = 60_000;
const WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri"];

/** The lab of Seo and Lee (JKIICE 17(8), 2013), with watts worked out from their daily totals. */
function publishedLab(changes) {
  const folder = scratch();
  const config = {
    timeZone: "Asia/Seoul",
    nodes: {
      "server[1-3]": { watts: { idle: 4928 / 24 / 3 } },
      "compute[1-4]": { seats: 8, watts: { idle: (10_608 - 4928) / 96, busy: (7047 - 4928) / 32 } },
    },
    pools: { lab: { nodes: "compute[1-4]", timetable: "classes.csv", wakeAhead: "5m", idleAfter: "5m" } },
    ...changes,
  };
  const rows = WEEKDAYS.map((day) => `${day},9:00,17:00,Lab,30\n`).join("");
  writeFileSync(join(folder, "classes.csv"), `day,start,end,title,seats\n${rows}`);
  writeFileSync(join(folder, "lab.json"), JSON.stringify(config));
  return (from, to, ...more) =>
    wakeherd(["simulate", "--config", join(folder, "lab.json"), "--from", from, "--to", to, ...more]);
}

test("a week of the published lab is within 1% of its published energy", async () => {
  const result = JSON.parse((await publishedLab()("2027-03-01", "2027-03-08", "--json")).stdout);
  expect(Math.abs(result.alwaysOnWh / 75_395 - 1)).toBeLessThan(0.01);
  expect(Math.abs(result.energyWh / 45_089 - 1)).toBeLessThan(0.01);
  expect(result.power).toHaveLength(20);
  expect(result.power[3]).toEqual({
    node: "compute4",
    on: "2027-02-28T23:55:00.000Z",
    off: "2027-03-01T08:05:00.000Z",
  });
  expect(result).toMatchObject({ shortfalls: [], replicas: [], jobs: { submitted: 0 } });
});

test("replicas follow a load, and nodes follow the replicas", async () => {
  const folder = scratch();
  const [config, load] = [join(folder, "web.json"), join(folder, "load.csv")];
  const shop = {
    unit: "shop@.service",
    pool: "web",
    requests: { cpu: 0.4 },
    scale: { min: 1, max: 30, targetCpuPercent: 50 },
  };
  const pools = { web: { nodes: "web[1-6]", idleAfter: "10m", keepAwake: 1 } };
  writeFileSync(
    config,
    JSON.stringify({ timeZone: "UTC", nodes: { "web[1-6]": { cores: 2 } }, pools, deployments: { shop } }),
  );
  writeFileSync(load, "time,shop\n2027-03-01T00:00Z,0.1\n2027-03-01T01:00Z,4\n2027-03-01T02:00Z,1.2\n");
  const span = ["--from", "2027-03-01", "--to", "2027-03-02"];
  const { replicas, power } = JSON.parse(
    (await wakeherd(["simulate", "--config", config, ...span, "--load", load, "--json"])).stdout,
  );
  expect(replicas.map(({ time, count }) => `${time.slice(11, 16)} ${count}`)).toEqual([
    "00:00 1",
    "01:00 20",
    "02:05 6",
  ]);
  const runs = power.map(({ on, off }) => `${on.slice(11, 16)} ${off.slice(11, 16)}`);
  expect(runs.sort()).toEqual(["00:00 00:00", "01:00 00:00", "01:00 02:15", "01:00 02:15"]);
});

test("a span that begins and ends within a class says so", async () => {
  const run = publishedLab();
  const span = ["2027-03-01T10:00+09:00", "2027-03-01 11:00"];
  const { power } = JSON.parse((await run(...span, "--json")).stdout);
  expect(power[0]).toMatchObject({ on: "2027-03-01T01:00:00.000Z", off: "2027-03-01T02:00:00.000Z", stillOn: true });
  expect((await run(...span)).stdout).toContain("lab: Lab at Mon 1 Mar 10:00 lacks 30 of its seats");
  expect(await run(...span.toReversed())).toMatchObject({ status: 2, stdout: "" });
});

test.each([
  [{ pools: { a: { nodes: "n[1-3]" }, b: { nodes: "n[3-4]" } } }, 'n3 is also in the pool "a"'],
  [{ pools: { a: { nodes: "n[1-3]", keepAwake: 4 } } }, '"keepAwake" is more than its 3 nodes'],
  [{ pools: { a: { nodes: "n1", timetable: "missing.csv" } } }, "missing.csv"],
  [{ pools: { a: { nodes: "n1", workloads: { type: "nebula" } } } }, "opennebula"],
  [{ nodes: { n1: { watts: { idle: 90, busy: 60 } } } }, "must not fall"],
])("refuses %j", async (changes, cause) => {
  const result = await publishedLab(changes)("2027-03-01", "2027-03-02", "--json");
  expect(result).toMatchObject({ status: 1, stdout: "", stderr: expect.stringContaining(cause) });
});

const minutes = (min, max) => fc.integer({ min: min / 5, max: max / 5 }).map((count) => count * 5);
const slot = (breaks) =>
  fc.record({ before: breaks, length: minutes(45, 120), share: fc.option(fc.integer({ min: 1, max: 100 })) });
/** Breaks of any length, even negative ones, and one of at least an hour and a half. */
const schoolDay = fc
  .tuple(fc.array(slot(minutes(-30, 60)), { minLength: 1, maxLength: 2 }), slot(minutes(90, 180)))
  .chain((parts) => fc.array(slot(minutes(-30, 60)), { maxLength: 2 }).map((rest) => [...parts, rest].flat()));
const school = fc.record({
  days: fc.array(schoolDay, { minLength: 1, maxLength: 5 }),
  machines: fc.array(fc.record({ seats: fc.integer({ min: 1, max: 8 }), boot: fc.integer({ min: 20, max: 180 }) }), {
    minLength: 1,
    maxLength: 40,
  }),
  wakeAhead: fc.constantFrom(undefined, "1m", "5m"),
  stagger: fc.constantFrom("0s", "500ms", "2s"),
});

test("no class starts without its nodes, and at most half the node-hours outside classes remain", async () => {
  const folder = scratch();
  const monday = Date.UTC(2027, 2, 1);
  const property = fc.asyncProperty(school, async ({ days, machines, wakeAhead, stagger }) => {
    const capacity = machines.reduce((sum, { seats }) => sum + seats, 0);
    const byDay = days.map((slots, day) => {
      let end = monday + (day * 24 + 6) * 60 * MINUTE;
      return slots.map(({ before, length, share }) => {
        const start = end + before * MINUTE;
        end = start + length * MINUTE;
        return { start, end, seats: share === null ? undefined : Math.ceil((capacity * share) / 100) };
      });
    });
    const classes = byDay.flat();
    const text = (time) => new Date(time).toISOString().slice(0, 16).split("T");
    const rows = classes.map(({ start, end, seats }, n) => [...text(start), text(end)[1], `c${n}`, seats].join());
    writeFileSync(join(folder, "t.csv"), ["date,start,end,title,seats", ...rows].join("\n"));
    const setup = collectorConfigSchema(folder).parse({
      timeZone: "UTC",
      nodes: Object.fromEntries(machines.map(({ seats, boot }, n) => [`n${n}`, { seats, bootTime: `${boot}s` }])),
      pools: { lab: { nodes: `n[0-${machines.length - 1}]`, timetable: "t.csv", wakeAhead } },
      power: { stagger },
    });
    const { power } = await simulate(setup, monday, monday + 6 * 1440 * MINUTE);
    const runs = power.map((run) => ({ ...run, ...machines[Number(run.node.slice(1))] }));

    const running = (time) => classes.filter(({ start, end }) => start <= time && time < end);
    for (const time of classes.flatMap(({ start, end }) => [start, end - 1])) {
      const wanted = running(time).reduce((sum, { seats = capacity }) => sum + seats, 0);
      const ready = runs.filter(({ on, off, boot }) => on + boot * 1000 <= time && time < off);
      expect(ready.reduce((sum, { seats }) => sum + seats, 0)).toBeGreaterThanOrEqual(Math.min(wanted, capacity));
    }

    const edges = [...new Set(classes.flatMap(({ start, end }) => [start, end]))].sort((a, b) => a - b);
    const taught = edges.flatMap((edge, n) => (running(edge).length > 0 ? [[edge, edges[n + 1]]] : []));
    const outside = (from, to) =>
      taught.reduce((rest, [start, end]) => rest - Math.max(0, Math.min(to, end) - Math.max(from, start)), to - from);
    const ours = runs.reduce((sum, { on, off }) => sum + outside(on, off), 0);
    const firstToLast = byDay.map((day) => outside(day[0].start, day.at(-1).end));
    expect(ours / (machines.length * firstToLast.reduce((a, b) => a + b))).toBeLessThanOrEqual(0.5);
  });
  await fc.assert(property, { seed: 20_270_301, numRuns: 150 });
});
