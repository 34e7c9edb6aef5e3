import fc from "fast-check";
import { expect, test } from "vitest";
import { tickShift, untilBatch } from "../../shared/wire/rhythm.ts";

const time = fc.integer({ min: 2 ** 40, max: 2 ** 42 });

test("one small shift brings a tick to just before a batch, where it stays", () => {
  const property = fc.property(time, fc.constantFrom(200, 600, 1000), fc.boolean(), (due, tickMs, isWatched) => {
    const shifted = due + tickShift(due, tickMs);
    expect(shifted - due).toBeGreaterThanOrEqual(-20);
    expect(shifted - due).toBeLessThan(180);
    expect(Math.abs(untilBatch(shifted, isWatched) - 21)).toBeLessThanOrEqual(2);
    expect(Math.min(shifted % 1000, 1000 - (shifted % 1000))).toBeGreaterThan(75);
    expect(tickShift(shifted + tickMs, tickMs)).toBe(0);
  });
  fc.assert(property, { seed: 1 });
});

test("ticks that could not keep the rhythm keep their interval", () => {
  expect([750, 500, 100].map((tickMs) => tickShift(1_000_030, tickMs))).toEqual([0, 0, 0]);
});
