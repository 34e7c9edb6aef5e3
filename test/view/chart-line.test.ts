import fc from "fast-check";
import { expect, test } from "vitest";
import { formatValue } from "../../collector/web/format.ts";
import { forecastLine } from "../../collector/web/node/forecast-line.ts";
import { aligned, Timeline, valueAt } from "../../collector/web/node/timeline.ts";
import { forecast } from "../../shared/forecast.ts";

const values = (timeline) => timeline.columns()[1];

test("a chart's line breaks exactly where readings are missing, from history or live", () => {
  const missing = fc.uniqueArray(fc.integer({ min: 1, max: 38 }), { maxLength: 12 });
  fc.assert(
    fc.property(missing, fc.nat(40), fc.constantFrom(250, 1000, 10_000), (lost, split, period) => {
      const kept = [...Array(40).keys()].filter((index) => !lost.includes(index));
      const points = kept.map((index) => [index * period + (index % 3) * period * 0.1, index]);
      const timeline = new Timeline(0);
      for (const [time, value] of points.slice(Math.max(0, split - 2))) timeline.add(time, value, period);
      timeline.seed(points.slice(0, split));
      const expected = kept.flatMap((index) => (lost.includes(index + 1) ? [index, null] : index));
      expect(values(timeline)).toEqual(expected);
    }),
    { seed: 1 },
  );
});

test("two readings far apart are not joined", () => {
  const timeline = new Timeline(0);
  timeline.seed([[0, 1]]);
  timeline.add(60_000, 2, 1000);
  expect(values(timeline)).toEqual([1, null, 2]);
});

test("a gap in one line stays open while another line has readings", () => {
  const lines = [
    [1, 2, 5, 6],
    [1, 2, 3, 4, 5, 6],
  ].map((seconds) => {
    const timeline = new Timeline(0);
    for (const second of seconds) timeline.add(second * 1000, second, 1000);
    return timeline.columns();
  });
  expect(aligned(lines)[1]).toEqual([1, 2, null, null, null, 5, 6]);
});

test("live readings are averaged into history's steps, and old points leave", () => {
  const timeline = new Timeline(10_000);
  timeline.seed([[0, 5]]);
  for (const second of [10, 11, 15, 30]) timeline.add(second * 1000, second, 1000);
  expect(values(timeline)).toEqual([5, 12, null, 30]);
  expect([timeline.keepFrom(20_000), values(timeline), timeline.keepFrom(40_000)]).toEqual([true, [30], false]);
});

test.each([
  [undefined, "percent", "–"],
  [0, "percent", "0%"],
  [9.96, "percent", "10%"],
  [1536, "bytes/s", "1.5 KiB/s"],
  [0.0042, "seconds", "4.2 ms"],
  [false, "", "false"],
])("%s in %s is shown as %s", (value, unit, text) => {
  expect(formatValue(value, unit)).toBe(text);
});

test("older history's longer steps are no gaps, and a step keeps its least and greatest reading", () => {
  const timeline = new Timeline(10);
  timeline.seed(
    [0, 60, 120, 130, 140, 150, 160].map((time) => [time, 5, 1, 9]),
    [{ until: 119, stepMs: 60 }],
  );
  for (const value of [2, 6, 4]) timeline.add(200 + value, value, 1);
  expect(timeline.columns("max")[1]).toEqual([9, 9, 9, 9, 9, 9, 9, null, 6]);
  expect([timeline.columns("min")[1].at(-1), values(timeline).at(-1)]).toEqual([2, 4]);
});

test("the cursor reads nothing in a gap or beyond a line's ends", () => {
  const line = [
    [10, 20, 21, 50, 60],
    [1, 2, null, 5, 6],
  ];
  expect([5, 12, 18, 35, 52, 65, 90].map((time) => valueAt(line, time))).toEqual([
    undefined,
    1,
    2,
    undefined,
    5,
    6,
    undefined,
  ]);
});

test("the forecast's line ends in the figure that an election would use, and is not drawn across a gap", () => {
  const loads = [1, 3, 1, 2, 4, 1, 2, 3];
  const { line, alpha } = forecastLine([loads.map((_, step) => step * 5000), loads], 0);
  expect([alpha, line[0].at(-1)]).toEqual([forecast(loads).alpha, 40_000]);
  expect(line[1].at(-1)).toBeCloseTo(forecast(loads).forecast, 9);
  const broken = forecastLine(
    [
      [0, 5000, 5001, 60_000, 65_000],
      [1, 1, null, 7, 7],
    ],
    0,
  );
  expect(broken.line).toEqual([
    [5000, 5001, 60_000, 65_000, 70_000],
    [1, null, 1, 7, 7],
  ]);
});
