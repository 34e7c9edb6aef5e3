import fc from "fast-check";
import { expect, test } from "vitest";
import { formatValue } from "../../collector/web/format.ts";
import { aligned, Timeline } from "../../collector/web/node/timeline.ts";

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
