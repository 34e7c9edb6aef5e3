import fc from "fast-check";
import { expect, test } from "vitest";
import { loneWindow, Window } from "../../shared/rules/window.ts";

function last(kind, seconds, values) {
  const window = new Window({ kind, ms: seconds * 1000 });
  const state = loneWindow();
  return values
    .map((value, second) => (value === undefined ? NaN : window.add(state, 0, second * 1000, value, 1000)))
    .at(-1);
}

const repeat = (count, value?) =>
  Array.from({ length: count }, (_, index) => (typeof value === "function" ? value(index) : value));
const naive = {
  average: (values) => values.reduce((sum, value) => sum + value, 0) / values.length,
  minimum: (values) => Math.min(...values),
  maximum: (values) => Math.max(...values),
  change: (values, before) => values.at(-1) - before,
};

test("a window equals the plain calculation over its length, or over at most one slice more", () => {
  const values = fc.array(fc.integer({ min: -1000, max: 1000 }), { minLength: 220, maxLength: 500 });
  fc.assert(
    fc.property(
      fc.constantFrom(...Object.keys(naive)),
      fc.integer({ min: 1, max: 200 }),
      values,
      (kind, seconds, all) => {
        const lengths = repeat(Math.ceil(seconds / 20), (extra) => seconds + extra);
        const allowed = lengths.map((length) => naive[kind](all.slice(-length), all.at(-length - 1)));
        expect(allowed).toContainEqual(expect.closeTo(last(kind, seconds, all), 6));
      },
    ),
    { seed: 1, numRuns: 300 },
  );
});

test("it has no value until it has run its length, nor while a third of it is uncovered", () => {
  expect(last("minimum", 60, repeat(59, 5))).toBeNaN();
  expect(last("minimum", 60, repeat(60, 5))).toBe(5);
  expect(last("average", 60, [...repeat(100, 5), ...repeat(15), 5])).toBe(5);
  expect(last("average", 60, [...repeat(100, 5), ...repeat(30), 5])).toBeNaN();
  expect(last("average", 60, [...repeat(100, 5), ...repeat(500), ...repeat(50, 5)])).toBeNaN();
});

test("a change is not measured from long before its window", () => {
  expect(last("change", 60, [...repeat(70, 0), ...repeat(30), ...repeat(50, 9)])).toBeNaN();
});

test("a huge peak leaves no rounding error behind", () => {
  expect(last("average", 30, [...repeat(7, 0.1), 1e15 / 3, ...repeat(31, 0)])).toBe(0);
});

test("the time until full follows steady growth, and is a year when nothing grows", () => {
  expect(
    last(
      "untilFull",
      600,
      repeat(1001, (second) => 50 + second / 100),
    ),
  ).toBeCloseTo(4000, 3);
  expect(
    last(
      "untilFull",
      600,
      repeat(1001, (second) => 50 - second / 100),
    ),
  ).toBe(365 * 86_400);
  expect(last("untilFull", 600, repeat(1001, 100))).toBe(0);
});

test("a forecast follows a new level, and looks past noise", () => {
  expect(last("forecast", 300, [...repeat(250, 10), ...repeat(100, 70)])).toBeCloseTo(70);
  expect(
    last(
      "forecast",
      300,
      repeat(400, (second) => (second % 2 ? 0 : 100)),
    ),
  ).toBeCloseTo(50, 0);
});
