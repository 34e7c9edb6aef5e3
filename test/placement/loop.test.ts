import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { LoopWatch } from "../../cli/run/loop-watch.ts";
import { commandIn, pathsToCopy } from "../../cli/run/paths.ts";
import { fastestOf } from "../../cli/run/trial.ts";
import { scratch } from "../support/core.ts";

/** Three seconds of start-up, a slow first iteration, and then one every 100 ms up to the 40th. */
function watched(print, hints = {}, arrival = (at) => at) {
  const watch = new LoopWatch({ ranks: 2, ...hints });
  for (let block = 1; block <= 30; block++) watch.take(`Reading block ${block} of 30`, 100 * block);
  for (let step = 1; step <= 40; step++) {
    for (const line of [print(step)].flat()) watch.take(line, arrival(5000 + 100 * step - (step === 1 ? 900 : 0)));
  }
  return { ...watch.progress, iterationMs: watch.loop?.timed?.iterationMs };
}

const clock = (step) => (step * 0.1 + (step % 3) * 0.011).toFixed(3);

test.each([
  ["a counter with its total", (n) => `iteration ${n} of 100, residual 1.5e-03`, { leftMs: 6000, residual: 0.0015 }],
  ["every fifth iteration", (n) => (n % 5 ? [] : `[${n}/100] err=2`), { leftMs: 6000, residual: 2 }],
  ["Fortran's", (n) => ` ITER=${String(n).padStart(4)}  RES= 1.0D-0${n % 9}`, { iteration: 40, residual: 1e-4 }],
  ["a bare table with a clock first", (n) => `${clock(n)}  ${n}  ${1 / n}`, { iteration: 40, leftMs: undefined }],
  ["a time stamp", (n) => `12:00:${Math.floor(n / 10)} step ${n}`, { iteration: 40 }],
  ["every rank's", (n) => [0, 1].map((rank) => `rank ${rank}: step ${n}/50`), { leftMs: 1000 }],
  ["an inner loop", (n) => [...[1, 2, 3].map((k) => ` cg iter ${k}`), `step ${n}`], { iteration: 40 }],
  ["no counter", (n) => `residual ${1 / n}`, { iteration: 40, residual: 0.025 }],
  ["an inner solver's count", (n) => [`step ${n}`, "solved in 70 iterations"], { iteration: 40, leftMs: undefined }],
  ["percent", (n) => `${n}% done`, { leftMs: 6000 }],
  ["a total stated before", (n) => [n === 1 ? "max iterations = 90" : [], `iter ${n}`].flat(), { leftMs: 5000 }],
])("finds and times the main loop: %s", (_, print, progress) => {
  expect(watched(print)).toMatchObject({ iterationMs: 100, ...progress });
});

test("start-up alone is no main loop, and a silent loop of it gives way to the next", () => {
  expect(watched(() => [])).toMatchObject({ iteration: undefined, iterationMs: undefined });
  expect(watched((n) => (n <= 10 ? `smoothing step ${n}` : `${n} 0.5`))).toMatchObject({ iteration: 40 });
});

test("output that arrives in blocks is timed by the blocks", () => {
  const inBlocks = (at) => Math.ceil(at / 700) * 700;
  expect(watched((n) => `step ${n}`, {}, inBlocks).iterationMs).toBe(100);
});

test("a pattern and a total override what would be found", () => {
  const print = (n) => [`step ${7 * n}`, `loaded ${n} r=0.5`];
  const named = /loaded (?<iteration>\d+) r=(?<residual>\S+)/;
  expect(watched(print, { pattern: named, total: 60 })).toMatchObject({ iteration: 40, leftMs: 2000, residual: 0.5 });
  expect(watched(print, { pattern: /^step (\d+)/ })).toMatchObject({ iteration: 280 });
  expect(watched(print, { pattern: /^step/ })).toMatchObject({ iteration: 40, iterationMs: 100 });
});

test("the fastest loop wins over a quick start-up, and a failed test never wins", () => {
  const [slow, fast] = [
    { iterationMs: 2, predictedMs: 50 },
    { iterationMs: 1, predictedMs: 60 },
  ];
  expect(fastestOf([{ fault: "no" }, slow, fast])).toBe(2);
  expect(fastestOf([slow, { predictedMs: 10 }])).toBe(1);
  expect(fastestOf([{ fault: "no" }])).toBeUndefined();
});

test("a copy takes in every path that the arguments name, so that none leads to the real files", () => {
  const top = scratch();
  const job = join(top, "job");
  for (const folder of [job, join(top, "out")]) mkdirSync(folder);
  writeFileSync(join(top, "mesh"), "");
  const command = [
    "../solver",
    "in.cfg",
    `${job}/log`,
    "../mesh",
    `--to=${top}/out/a`,
    `-o${top}/b`,
    "/dev/null",
    "1/3",
  ];
  const [copy, jobCopy] = [`/copy${top}`, `/copy${job}`];
  expect(commandIn("/copy", command, job)).toEqual([
    `${top}/solver`,
    "in.cfg",
    `${jobCopy}/log`,
    `${copy}/mesh`,
    `--to=${copy}/out/a`,
    `-o${copy}/b`,
    "/dev/null",
    "1/3",
  ]);
  expect(pathsToCopy(command, job)).toEqual({ whole: [job, `${top}/mesh`], empty: [job, `${top}/out`, top] });
});
