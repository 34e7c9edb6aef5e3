import { expect, test } from "vitest";
import { tableOf } from "./report.ts";
import { row } from "./row.ts";
import { median, percentile } from "./statistics.ts";

const cpu = { quantity: "CPU", unit: "ms" };

test("a target bounds the ratio of medians, or our own figure where there is no peer", () => {
  const peer = { name: "collectd", figure: [70, 80, 500] };
  expect(row({ ...cpu, ours: [60, 20, 40], peer, target: { atMost: 0.5 } })).toMatchObject({
    ours: 40,
    ratio: 0.5,
    spread: [20, 60],
    met: true,
  });
  expect(row({ ...cpu, ours: 41, peer, target: { atMost: 0.5 } }).met).toBe(false);
  expect(row({ ...cpu, ours: 41, target: { atLeast: 41 } }).met).toBe(true);
  expect(row({ ...cpu, ours: 41 }).met).toBeUndefined();
});

test("a run that measured nothing misses its target, and the table says so", () => {
  const broken = row({ ...cpu, ours: 5, peer: { name: "collectd", figure: 0 }, target: { atLeast: 100 } });
  expect(tableOf([broken])).toContain("| ≥ 100 × peer | MISSED |");
  expect(row({ ...cpu, ours: NaN, target: { atMost: 1 } }).met).toBe(false);
  expect(() => row({ ...cpu, ours: [] })).toThrow("no values");
});

test("percentiles sort by value and interpolate", () => {
  expect(median([10, 9, 100, 1])).toBe(9.5);
  expect([0, 90, 100].map((percent) => percentile([20, 0, 10], percent))).toEqual([0, 18, 20]);
});
