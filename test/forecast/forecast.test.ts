import fc from "fast-check";
import { expect, test } from "vitest";
import { forecast } from "../../shared/forecast.ts";

/** The definition, word for word. */
function byDefinition(values, alpha) {
  let level = values[0];
  let squares = 0;
  for (const value of values.slice(1)) {
    squares += (value - level) ** 2;
    level = alpha * value + (1 - alpha) * level;
  }
  return { mse: squares / (values.length - 1), forecast: level };
}

const fineGrid = Array.from({ length: 2000 }, (_, index) => (index + 1) / 2000);
const curveOf = (values) => fineGrid.map((alpha) => byDefinition(values, alpha).mse);

test("the textbook series has its least error at α = 1", () => {
  const values = [71, 70, 69, 68, 64, 65, 72, 78, 75, 75, 75, 70];
  expect(byDefinition(values, 0.1).mse).toBeCloseTo(18.98, 2);
  expect(forecast(values)).toEqual({ alpha: 1, mse: 139 / 11, forecast: 70 });
});

test("finds a least error that is known exactly", () => {
  // The errors are 10 and 3 − 10α.
  const result = forecast([0, 10, 3]);
  expect(result.alpha).toBeCloseTo(0.3, 4);
  expect(result.mse).toBeCloseTo(50, 6);
  expect(result.forecast).toBeCloseTo(3, 3);
});

test.each([
  [[], undefined],
  [[NaN], undefined],
  [[0.3], { alpha: 1, mse: 0, forecast: 0.3 }],
  [[1, 4], { alpha: 1, mse: 9, forecast: 4 }],
  [[1, NaN, 4], { alpha: 1, mse: 9, forecast: 4 }],
  [Array(60).fill(0.1), { alpha: 1, mse: 0, forecast: 0.1 }],
  [[5, 5, 5, 8], { alpha: 1, mse: 3, forecast: 8 }],
])("a short or constant history has a defined result: %j", (values, expected) => {
  expect(forecast(values)).toEqual(expected);
});

test("α stays above 0 when the least error lies there", () => {
  const { alpha, forecast: next } = forecast([5, 6, 4, 6, 4, 6, 4]);
  expect(alpha).toBeGreaterThan(0);
  expect(next).toBeCloseTo(5, 3);
});

test("no α of a fine grid does better, also where the curve has two dips", () => {
  const noise = fc.array(fc.integer({ min: 0, max: 100 }), { minLength: 3, maxLength: 80, size: "max" });
  const plateaus = fc
    .array(fc.tuple(fc.integer({ min: 0, max: 20 }), fc.integer({ min: 1, max: 5 })), { minLength: 3, maxLength: 20 })
    .map((runs) => runs.flatMap(([value, length]) => Array(length).fill(value)));
  let twoDips = 0;
  fc.assert(
    fc.property(fc.oneof(noise, plateaus), (values) => {
      const curve = curveOf(values);
      const isDip = (mse, at) => mse < (curve[at - 1] ?? Infinity) - 1e-9 && mse < (curve[at + 1] ?? Infinity) - 1e-9;
      if (curve.filter(isDip).length > 1) twoDips++;
      const result = forecast(values);
      expect(result.alpha > 0 && result.alpha <= 1).toBe(true);
      expect(result.mse).toBeLessThanOrEqual(Math.min(...curve) * (1 + 1e-8) + 1e-12);
      expect(result.mse).toBeCloseTo(byDefinition(values, result.alpha).mse, 8);
      expect(result.forecast).toBeCloseTo(byDefinition(values, result.alpha).forecast, 8);
    }),
    { seed: 1, numRuns: 1000 },
  );
  expect(twoDips).toBeGreaterThan(10);
});
