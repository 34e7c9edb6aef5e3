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
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
const naive = {
  average: (all, length) => mean(all.slice(-length)),
  minimum: (all, length) => Math.min(...all.slice(-length)),
  maximum: (all, length) => Math.max(...all.slice(-length)),
  change: (all, length) => all.at(-1) - all.at(-length - 1),
};
const lengths = fc.integer({ min: 1, max: 200 });
const walks = fc.array(fc.integer({ min: -1000, max: 1000 }), { minLength: 220, maxLength: 500 });
const holds = (...parts) => fc.assert(fc.property(...parts), { seed: 1, numRuns: 300 });

test("an extreme is never missed, and is that of at most one slice more", () => {
  holds(fc.constantFrom("minimum", "maximum"), lengths, walks, (kind, seconds, all) => {
    const allowed = repeat(Math.ceil(seconds / 20), (extra) => naive[kind](all, seconds + extra));
    expect(allowed).toContain(last(kind, seconds, all));
  });
});

test("a peak leaves on time", () => {
  holds(lengths, lengths, fc.integer({ min: -1, max: 1 }), (seconds, before, extra) => {
    const all = [...repeat(200 + before, 5), 9, ...repeat(seconds + extra, 5)];
    expect(last("maximum", seconds, all)).toBe(extra < 0 ? 9 : 5);
  });
});

test("an average or a change equals the plain calculation, with the slice at its start taken to be even", () => {
  holds(lengths, walks, (seconds, all) => {
    const slice = Math.ceil(seconds / 20);
    const first = all.length - seconds;
    const cut = first - (first % slice);
    const inCut = all.slice(cut, cut + slice);
    const evened = all.map((value, index) => (index >= cut && index < cut + slice ? mean(inCut) : value));
    expect(last("average", seconds, all)).toBeCloseTo(naive.average(evened, seconds), 6);
    const start = all[cut - 1] + ((first - cut) / slice) * (inCut.at(-1) - all[cut - 1]);
    expect(last("change", seconds, all)).toBeCloseTo(all.at(-1) - start, 6);
  });
});

test("steady growth changes by its rate times the window's length", () => {
  holds(lengths, lengths, (seconds, more) => {
    const ramp = repeat(220 + more, (second) => 3 * second);
    expect(last("change", seconds, ramp)).toBeCloseTo(3 * seconds, 6);
  });
});

test("with up to 20 readings in it, a window is exact", () => {
  holds(fc.constantFrom(...Object.keys(naive)), fc.integer({ min: 1, max: 20 }), walks, (kind, seconds, all) => {
    expect(last(kind, seconds, all)).toBeCloseTo(naive[kind](all, seconds), 6);
  });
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
