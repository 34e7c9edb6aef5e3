import { expect, test } from "vitest";
import { workersConfig } from "../../collector/queue/config.ts";
import { newJob } from "../../collector/queue/model.ts";
import { Scheduler } from "../../collector/queue/scheduler.ts";
import { surveyOf } from "../../collector/queue/survey.ts";

const common = { pool: "p", startTime: "100s", stopTime: "10s", keepWarm: "600s", margin: "0s" };
const types = workersConfig.parse({
  small: common,
  large: { ...common, cores: 2 },
  hungry: { ...common, memory: "3G" },
});
const ALLOWED = [...types.keys()];

/** Times are in seconds. Workers take their configured times, and jobs their estimates unless `takes` is given. */
function rig(states, cores = 1, sizes = {}) {
  const scheduler = new Scheduler(Object.keys(states), 0);
  const [log, events, takes] = [[], [], new Map()];
  let [now, lastId] = [0, 0];
  const setStates = (changes) => {
    const nodes = Object.entries(Object.assign(states, changes));
    const sized = { capacity: { cpu: cores }, others: {}, bootMs: 60_000 };
    scheduler.setNodes(
      nodes.map(([name, state]) => ({ name, state, ...sized, ...sizes[name] })),
      () => ALLOWED,
    );
  };
  const step = () => {
    for (const { do: verb, job, worker } of scheduler.step(now)) {
      log.push(`${now / 1000} ${verb} ${job?.id ?? worker.type.name}`);
      if (job) events.push([takes.has(job) ? now + takes.get(job) : job.finish, () => scheduler.remove(job, now)]);
      else events.push([worker.until, () => scheduler[verb === "start" ? "ready" : "gone"](worker, now)]);
    }
  };
  const jobOf = (run, within, { type = "small", user = "ada", workers = 1, from, ...rest } = {}) => {
    const job = newJob({
      id: ++lastId,
      type: types.get(type),
      user,
      workers,
      runMs: run * 1000,
      deadline: now + within * 1000,
      from,
    });
    if (rest.takes) takes.set(job, rest.takes * 1000);
    return job;
  };
  setStates({});
  return {
    scheduler,
    log,
    setStates,
    jobOf,
    /** True, or the earliest deadline. */
    submit: (...asked) => {
      const job = jobOf(...asked);
      const answer = scheduler.admit(job, now) || scheduler.earliestMs(job, now) / 1000;
      step();
      return answer;
    },
    until: (end) => {
      for (step(); now < end * 1000; step()) {
        now = Math.max(now + 1, Math.min(end * 1000, scheduler.dueAt, ...events.map(([at]) => at)));
        for (const event of events.filter(([at]) => at <= now)) events.splice(events.indexOf(event), 1)[0][1]();
      }
      return log.splice(0);
    },
    wanted: () => surveyOf(scheduler.floor, "p", now).waiting.flatMap(({ nodes }) => [...nodes]),
  };
}

test("admission counts boot time, start time and queued work, and names the earliest deadline", () => {
  const { submit, wanted } = rig({ a: "asleep" });
  expect(submit(50, 200)).toBe(214);
  expect(wanted()).toEqual([]);
  expect(submit(50, 214)).toBe(true);
  expect(wanted()).toEqual(["a"]);
  expect(submit(30, 243)).toBe(244);
  expect(submit(30, 244)).toBe(true);
  expect(submit(1, 9999, { workers: 2 })).toBe(Infinity);
});

test("the earliest deadline runs first, but never at the cost of an admitted job", () => {
  const { submit, until } = rig({ a: "on" });
  expect([submit(100, 250), submit(100, 1000)]).toEqual([true, true]);
  // Ahead of the first it would make that late, and it need not wait for the second.
  expect(submit(60, 200)).toBe(260);
  expect([submit(60, 260), submit(10, 110)]).toEqual([true, 270]);
  expect(until(400)).toEqual(["0 start small", "100 run 1", "200 run 4", "260 run 2"]);
});

test("a warm worker is waited for only if that is sooner than making one, and goes after keepWarm", () => {
  const { submit, until } = rig({ a: "on" }, 2);
  submit(150, 999);
  until(160);
  submit(200, 999);
  submit(10, 999);
  expect(until(2000)).toEqual(["160 start small", "250 run 2", "260 run 3", "870 stop small", "1050 stop small"]);
});

test("another user, or another type, gets a warm worker's room but never the worker", () => {
  const { submit, until } = rig({ a: "on" }, 2);
  submit(10, 999, { workers: 2 });
  until(200);
  submit(10, 999, { user: "bo" });
  expect(until(400)).toEqual(["200 stop small", "210 start small", "310 run 2"]);
  submit(10, 999, { type: "large" });
  expect(until(600)).toEqual(["400 stop small", "400 stop small", "410 start large", "510 run 3"]);
});

test("a short job uses warm workers that a larger job holds, if it delays nobody", () => {
  const { submit, until } = rig({ a: "on" }, 2);
  submit(10, 999);
  until(200);
  submit(50, 999, { workers: 2 });
  submit(101, 999);
  submit(100, 999);
  expect(until(500)).toEqual(["200 start small", "200 run 4", "300 run 2", "350 run 3"]);
});

test("a job that is well over its estimate is not waited for while there is room", () => {
  const { submit, until } = rig({ a: "on" }, 2);
  submit(1, 999, { takes: 5000 });
  until(100);
  submit(10, 999);
  expect(until(400)).toEqual(["103.003 start small", "203.003 run 2"]);
});

test("a job that overruns, or a node that is lost, sends the waiting jobs elsewhere", () => {
  const { submit, until, setStates, wanted } = rig({ a: "on", b: "asleep", c: "asleep" });
  submit(10, 999, { takes: 5000 });
  submit(10, 2000);
  expect(wanted()).toEqual([]);
  for (let end = 120; wanted().length === 0 && end < 1000; end += 10) until(end);
  expect(wanted()).toEqual(["b"]);
  setStates({ b: "unusable" });
  until(1000);
  setStates({ c: "on" });
  expect(until(1200)).toEqual(["1000 start small", "1100 run 2"]);
});

test("a coming class keeps its room: a short job goes before it, and a long one after", () => {
  const { scheduler, jobOf, submit, until } = rig({ a: "on" });
  scheduler.add(jobOf(0, 2000, { from: 800_000 }));
  expect(submit(900, 1500)).toBe(3012);
  expect([submit(200, 5000), submit(900, 5000)]).toEqual([true, true]);
  expect(until(3100).filter((line) => line.includes("run"))).toEqual(["100 run 3", "910 run 1", "2112 run 4"]);
});

test("workers fit in the memory that other managers leave, however many cores are free", () => {
  const GIB = 2 ** 30;
  const sizes = { a: { capacity: { cpu: 16, memory: 10 * GIB }, others: { memory: 2 * GIB } } };
  const { submit, setStates, scheduler, until } = rig({ a: "on" }, 16, sizes);
  const hungry = (workers) => submit(50, 1000, { type: "hungry", workers });
  expect(hungry(3)).toBe(Infinity);
  expect([hungry(1), hungry(1), hungry(1)]).toEqual([true, true, true]);
  expect(until(160)).toEqual(["0 start hungry", "0 start hungry", "100 run 2", "100 run 3", "150 run 4"]);
  const { work } = surveyOf(scheduler.floor, "p", 160_000).nodes.get("a");
  expect(work.map(({ requests }) => requests.memory)).toEqual([3 * GIB, 3 * GIB]);
  sizes.a.others = { memory: 8 * GIB };
  setStates({});
  expect(submit(50, 1000, { type: "hungry", user: "bob" })).toBe(Infinity);
  expect(submit(50, 1000, { user: "bob" })).toBe(true);
});
