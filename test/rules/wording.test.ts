import { expect, test } from "vitest";
import { formatValue } from "../../shared/rules/message.ts";

test("a number under 100 is rounded to three digits as `toPrecision` does it, also near a tie", () => {
  const values = [0, -0, 1e-9, 0.09996, 0.9996, 9.996, 99.96];
  for (let step = 1; step < 20_000; step++) values.push(step / 200, -step / 2000, step / 20_000, 99 * Math.sin(step));
  expect(values.filter((value) => formatValue(value, "") !== String(Number(value.toPrecision(3))))).toEqual([]);
});
