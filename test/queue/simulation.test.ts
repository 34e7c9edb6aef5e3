import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { collectorConfigSchema } from "../../collector/config.ts";
import { simulate } from "../../collector/pools/simulation.ts";
import { SimulatedQueue } from "../../collector/queue/simulated.ts";
import { readJobLog } from "../../collector/queue/swf.ts";
import { scratch } from "../support/core.ts";
import { wakeherd } from "../support/daemons.ts";
import { FROM, served, stream } from "./settings.ts";

test("warm workers halve the wait of a fresh one for each job", async () => {
  const jobs = stream(0.25, 3600, [30, 300]);
  const [warm, fresh] = [await served(jobs), await served(jobs, { reuse: false })];
  for (const each of [warm, fresh]) expect(each).toMatchObject({ admitted: 900, inTime: 900, late: 0 });
  expect(fresh.workersStarted).toBe(900);
  expect(fresh.meanWaitSeconds).toBeGreaterThanOrEqual(180);
  expect(warm.meanWaitSeconds).toBeLessThan(fresh.meanWaitSeconds / 2);
});

test("at 200 requests a second, twice as many short jobs finish in time, and none is late", async () => {
  const jobs = stream(200, 20, [30, 90]);
  const deadline = "12m";
  const [warm, fresh] = [await served(jobs, { deadline }), await served(jobs, { deadline, reuse: false })];
  for (const each of [warm, fresh]) expect(each).toMatchObject({ submitted: 4000, late: 0, inTime: each.admitted });
  expect(warm.admitted).toBeLessThan(4000);
  expect(warm.inTime).toBeGreaterThan(2 * fresh.inTime);
});

const seconds = (min, max) => fc.integer({ min, max }).map((count) => `${count}s`);
const anyType = fc.record({
  pool: fc.constant("p"),
  cores: fc.constantFrom(0.5, 1, 1, 2, 3),
  startTime: seconds(0, 200),
  stopTime: seconds(0, 60),
  keepWarm: seconds(0, 600),
  margin: seconds(0, 2),
  reuse: fc.constantFrom(true, true, false),
});
const anyJob = fc.record({
  gapMs: fc.oneof(fc.nat(3000), fc.nat(60_000), fc.nat(400_000)),
  type: fc.constantFrom("a", "b"),
  user: fc.constantFrom("ada", "bo"),
  workers: fc.constantFrom(1, 1, 1, 2, 3, 7),
  estimateMs: fc.integer({ min: 1, max: 400_000 }),
  share: fc.constantFrom(1, 1, 0.9, 0.5, 0.01),
  slackMs: fc.nat(900_000),
});
const anyPool = fc.record({ idleAfter: seconds(1, 300), keepAwake: fc.nat(2), shortestSleep: fc.constant("1s") });

test("no admitted job is late, no node is overfull and no worker serves two users, whatever the mix", async () => {
  const totals = { submitted: 0, admitted: 0 };
  const jobs = fc.array(anyJob, { minLength: 20, maxLength: 60 });
  const holds = fc.asyncProperty(anyType, anyType, anyPool, jobs, async (a, b, pool, asked) => {
    const nodes = { "n[1-2]": { cores: 4, bootTime: "1m" }, "n[3-4]": { cores: 3, bootTime: "3m" } };
    const setup = collectorConfigSchema(".").parse({
      nodes,
      pools: { p: { nodes: "n[1-4]", ...pool } },
      workers: { a, b },
    });
    let submitMs = 0;
    const arrivals = asked.map((job) => ({
      ...job,
      type: setup.workers.get(job.type),
      submitMs: (submitMs += job.gapMs),
      runMs: Math.ceil(job.estimateMs * job.share),
      deadlineMs: job.estimateMs + job.slackMs,
    }));
    const queue = new SimulatedQueue(setup, "p", arrivals, FROM);
    const { scheduler } = queue;
    const [step, users, faults] = [scheduler.step.bind(scheduler), new Map(), []];
    scheduler.step = (now) => {
      const effects = step(now);
      for (const { job } of effects.filter((effect) => effect.do === "run")) {
        const { user, workers } = arrivals[job.id - 1];
        if (new Set(job.on).size !== workers) faults.push(`job ${job.id} has too few workers`);
        for (const worker of job.on) {
          if (users.has(worker) && (users.get(worker) !== user || !job.type.reuse)) faults.push(`job ${job.id} shares`);
          users.set(worker, user);
        }
      }
      for (const { name, workers, room, state } of scheduler.floor.hosts.values()) {
        const used = workers.reduce((sum, worker) => sum + (worker.state === "planned" ? 0 : worker.type.cores), 0);
        if (used > (state === "on" ? room : 0)) faults.push(`${name} is ${state} with ${used} cores in use`);
      }
      return effects;
    };
    const to = FROM + submitMs + 7_200_000;
    const { power } = await simulate(setup, FROM, to, [{ inPool: () => queue }]);
    const results = queue.results(to);
    expect(faults).toEqual([]);
    expect(results).toMatchObject({ late: 0, unfinished: 0, inTime: results.admitted });
    expect(power.filter(({ off }) => off === undefined)).toHaveLength(pool.keepAwake);
    totals.submitted += results.submitted;
    totals.admitted += results.admitted;
  });
  await fc.assert(holds, { seed: 10, numRuns: Number(process.env.WAKEHERD_RUNS ?? 60), endOnFailure: true });
  expect(totals.admitted / totals.submitted).toSatisfy((share) => share > 0.3 && share < 0.95);
});

const LOG = `; Version: 2.2
1   0 -1  60  2 -1 -1 -1   -1 -1 1 1 1 -1 -1 -1 -1 -1
2 600 -1  30 -1 -1 -1  1  120 -1 1 2 1 -1 -1 -1 -1 -1
3 610 -1  -1  1 -1 -1  1  120 -1 5 2 1 -1 -1 -1 -1 -1
4 620 -1 9.5  1 -1 -1  1 3600 -1 1 2 1 -1 -1 -1 -1 -1
`;

function saved(content, name = "log.swf") {
  const file = join(scratch(), name);
  writeFileSync(file, content);
  return file;
}

test("a log gives workers by processor and the requested time as the estimate, however it was saved", () => {
  const expected = {
    skipped: 1,
    jobs: [
      { submitMs: 0, runMs: 60_000, estimateMs: 60_000, workers: 2 },
      { submitMs: 600_000, runMs: 30_000, estimateMs: 120_000, workers: 1 },
      { submitMs: 620_000, runMs: 9500, estimateMs: 3_600_000, workers: 1 },
    ],
  };
  const windows = `\uFEFF${LOG.replaceAll("\n", "\r\n\r\n").replaceAll(/ +/g, "\t")}`;
  const reversed = LOG.split("\n").reverse().join("\n");
  for (const file of [saved(LOG), saved(windows), saved(reversed), saved(gzipSync(LOG), "log.swf.gz")]) {
    expect(readJobLog(file)).toEqual(expected);
  }
  expect(() => readJobLog(saved("; Version: 2.2\n"))).toThrow("holds no job");
  expect(() => readJobLog(saved(LOG.replace("9.5", "9,5")))).toThrow(/log.swf:5: "9,5" is not a number/);
  expect(() => readJobLog(saved(`${LOG}5 700 -1 3`))).toThrow(/log.swf:6: it has only 4 fields/);
});

test("simulate --jobs runs the example", async () => {
  const span = ["--from", "2027-03-01", "--to", "2027-03-02", "--config", "examples/queue/collector.jsonc"];
  const { jobs } = JSON.parse((await wakeherd(["simulate", ...span, "--jobs", saved(LOG), "--json"])).stdout);
  // The first waits for a boot and a start, the second finds a warm worker, and the last asks for over 30 minutes.
  expect(jobs).toMatchObject({ submitted: 3, admitted: 2, late: 0, workersStarted: 2, skipped: 1 });
  expect(jobs.meanWaitSeconds).toBeCloseTo(150, -1);
});
